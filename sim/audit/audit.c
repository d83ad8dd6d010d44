// The audit has two stages. The first looks at one job or instance at a time: its times, its state
// and its allocations. The second replays the schedule through time, to check what jobs do to one
// another.
#include "sim/audit/audit.h"

#include "sim/audit/bill_checks.h"
#include "sim/audit/instance_checks.h"
#include "sim/audit/job_checks.h"
#include "sim/audit/replay.h"

struct findings audit(const struct sim_config *config, const struct schedule *schedule)
{
    return audit_with_figures(config, schedule, NULL);
}

struct findings audit_with_figures(const struct sim_config *config, const struct schedule *schedule,
                                   const json_t *figures)
{
    struct auditor auditor;
    auditor_init(&auditor, config, schedule);

    audit_instances(&auditor);
    audit_jobs(&auditor);

    // The replay relies on sound times and allocations.
    if (auditor.findings.count == 0)
        audit_replay(&auditor);
    if (auditor.findings.count == 0 && figures)
        audit_bill(&auditor, figures);

    struct findings findings = auditor.findings;
    auditor_free(&auditor);
    return findings;
}
