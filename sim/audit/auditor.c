#include "sim/audit/auditor.h"

#include "base/util/memory.h"
#include "sim/audit/cohorts.h"
#include "sim/audit/fitting.h"
#include "sim/audit/holds.h"
#include "sim/audit/limits.h"
#include "sim/audit/peer_waits.h"
#include "sim/audit/reservations.h"
#include "sim/audit/rights.h"
#include "sim/audit/sharing_checks.h"
#include "workloads/model/request_source.h"

// The head serves submits one at a time, in order.
static void init_submit_times(struct auditor *auditor)
{
    size_t job_count = auditor->schedule->submitted;
    auditor->submit_served_at = arena_zeroed(&auditor->arena, job_count, sizeof(int64_t));

    int64_t busy_until = 0;
    for (size_t job = 0; job < job_count; job++) {
        int64_t begin = max_i64(busy_until, auditor_job(auditor, job)->submit);
        busy_until = begin + auditor->head.submit_time;
        auditor->submit_served_at[job] = busy_until;
    }
}

static void init_last_attempts(struct auditor *auditor)
{
    size_t job_count = auditor->config->workload->jobs.count;
    auditor->last_attempts =
        arena_zeroed(&auditor->arena, job_count, sizeof *auditor->last_attempts);
    for (size_t index = 0; index < auditor->schedule->history.attempts.count; index++) {
        const struct attempt *attempt = auditor_attempt(auditor, index);
        auditor->last_attempts[attempt->job] = attempt;
    }
}

static bool can_slow_jobs(const struct cluster *cluster, const struct workload *workload)
{
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        const struct request_source *source = request_source(workload_request(workload, index));
        if (source->speeds || source->recorded_speed != 0 || source->peers)
            return true;
        if (cluster->switch_count > 0 && source->across_racks != 0)
            return true;
    }

    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->kinds || pool->sharing.mode != SHARING_NONE || pool->speed != 0)
            return true;
    }
    return false;
}

void auditor_init(struct auditor *auditor, const struct sim_config *config,
                  const struct schedule *schedule)
{
    *auditor = (struct auditor){
        .config = config,
        .schedule = schedule,
        .head = sim_config_head(config),
        .jobs_can_slow = can_slow_jobs(config->cluster, config->workload),
        .has_grace = audit_has_grace(config->policy),
    };
    init_submit_times(auditor);
    init_last_attempts(auditor);
    auditor->peer_waits = audit_peer_waits_create(config->workload, schedule);
    auditor->releases = audit_find_releases(auditor);
    auditor->nodes = audit_nodes_create(auditor);
    auditor->reservations = audit_reservations_create(auditor);
    auditor->cohorts = audit_cohorts_create(auditor);
    auditor->limits = audit_limits_create(auditor);
    auditor->fitting = audit_fitting_create(auditor);

    if (auditor->jobs_can_slow) {
        size_t attempt_count = schedule->history.attempts.count;
        auditor->work = arena_zeroed(&auditor->arena, attempt_count, sizeof *auditor->work);
    }
}

void auditor_free(struct auditor *auditor)
{
    audit_peer_waits_free(auditor->peer_waits);
    audit_fitting_free(auditor->fitting);
    audit_limits_free(auditor->limits);
    audit_reservations_free(auditor->reservations);
    audit_nodes_free(auditor);
    arena_free(&auditor->arena);
}

static void add_finding(struct findings *findings, struct finding finding)
{
    INVARIANT(finding.kind != AUDIT_OK);
    finding.fault = AUDIT_FAULT_TEXTS[finding.kind];
    if (findings->count < FINDINGS_KEPT)
        findings->first[findings->count] = finding;
    findings->count++;
}

void auditor_report(struct auditor *auditor, size_t job, int64_t time, enum audit_fault fault)
{
    add_finding(&auditor->findings,
                (struct finding){.job = job, .node = NO_INDEX, .time = time, .kind = fault});
}

void auditor_report_node(struct auditor *auditor, uint32_t node, int64_t time,
                         enum audit_fault fault)
{
    add_finding(&auditor->findings,
                (struct finding){.job = NO_INDEX, .node = node, .time = time, .kind = fault});
}
