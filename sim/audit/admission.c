#include "sim/audit/admission.h"

#include "sim/audit/cohorts.h"
#include "sim/audit/limits.h"
#include "sim/audit/range_checks.h"
#include "sim/audit/reference.h"
#include "sim/audit/reservations.h"
#include "sim/audit/submit_checks.h"

// If reservations keep a job out through so many changes, it is believed that they always will.
enum { MAX_RESERVATION_CHANGES = 40 };

struct audit_admission audit_admission_create(struct auditor *auditor)
{
    return (struct audit_admission){
        .auditor = auditor,
        .form_fits = arena_zeroed(&auditor->arena, audit_form_count(auditor), sizeof(uint8_t)),
        .may_be_full = audit_submits(auditor),
    };
}

static bool fits_empty_cluster(const struct audit_admission *admission, size_t job)
{
    const struct auditor *auditor = admission->auditor;
    uint8_t *known = &admission->form_fits[audit_form_of(auditor, job)];
    if (*known == 0)
        *known = 1 + audit_fits_empty_cluster(auditor, auditor_request(auditor, job));
    return *known > 1;
}

// How many alternatives of the job are within their limits.
static size_t count_admitted(const struct auditor *auditor, size_t job)
{
    const struct audit_claim *claim = audit_claim_of(auditor, job);
    size_t count = 0;
    for (uint32_t part = 0; part < claim->part_count; part++) {
        const struct request *request = request_part(auditor_request(auditor, job), part);
        count += audit_terms_admit(auditor, claim->parts[part], job) &&
                 !audit_exceeds_nominal_quota(auditor, request);
    }
    return count;
}

static bool is_barred(const struct auditor *auditor, size_t job)
{
    return count_admitted(auditor, job) == 0 || !audit_reservations_admit(auditor, job);
}

// A job that was running when its trace began had been taken under the rules of its own day.
bool audit_must_reject(const struct audit_admission *admission, size_t job)
{
    if (!fits_empty_cluster(admission, job))
        return true;
    return !auditor_job(admission->auditor, job)->already_running &&
           is_barred(admission->auditor, job);
}

static bool limits_may_rule_out(const struct auditor *auditor, size_t job)
{
    const struct audit_claim *claim = audit_claim_of(auditor, job);
    for (size_t part = 0; part < claim->part_count; part++)
        if (claim->parts[part]->is_narrowed)
            return true;
    return count_admitted(auditor, job) < claim->part_count;
}

static bool reservations_may_rule_out(const struct auditor *auditor, size_t job)
{
    int64_t time = auditor->submit_served_at[job];
    for (int tries = 0; tries < MAX_RESERVATION_CHANGES && time != NEVER; tries++) {
        if (audit_reservations_leave_room(auditor, job, time))
            return false;
        time = audit_next_reservation_change(auditor, time);
    }
    return true;
}

bool audit_may_reject(const struct audit_admission *admission, size_t job)
{
    const struct auditor *auditor = admission->auditor;
    const struct request *request = auditor_request(auditor, job);
    if (admission->may_be_full[job] || !fits_empty_cluster(admission, job) ||
        is_barred(auditor, job))
        return true;

    // A job may wait for few switches for ever, or until its reservation is over.
    bool has_reservations = auditor->config->cluster->reservation_count > 0;
    int64_t switch_wait = reference_switch_wait(auditor->config->policy, request);
    bool insists_on_switches = switch_wait == NEVER || (switch_wait > 0 && has_reservations);
    if (!audit_fit_is_exact(auditor, request) || insists_on_switches)
        return true;
    if (limits_may_rule_out(auditor, job) || audit_may_exceed_scaled_nodes(auditor, request))
        return true;
    return has_reservations && reservations_may_rule_out(auditor, job);
}
