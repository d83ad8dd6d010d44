// The audit has two stages. The first looks at one job at a time: its times, its state and its
// allocations. The second replays the schedule through time, to check what jobs do to one another.
#include "sim/audit/audit.h"

#include "sim/audit/job_checks.h"
#include "sim/audit/replay.h"

struct findings audit(const struct sim_config *config, const struct schedule *schedule)
{
    struct auditor auditor;
    auditor_init(&auditor, config, schedule);

    audit_jobs(&auditor);

    // The replay relies on sound times and allocations.
    if (auditor.findings.count == 0)
        audit_replay(&auditor);

    struct findings findings = auditor.findings;
    auditor_free(&auditor);
    return findings;
}
