// Where the replay stands: which jobs wait and which attempts run. The checks of the replay and of
// the queue's order share this.
#pragma once

#include "base/util/heap.h"
#include "sim/audit/events.h"
#include "sim/audit/fitting.h"

// An attempt is in `running` exactly while the auditor has it acquired, except within a check that
// asks "what if" and then puts everything back.
struct audit_replay {
    struct auditor *auditor;
    struct policy_guarantees guarantees;

    struct heap waiting; // jobs, by audit_queue_key and then by number
    struct heap running; // attempts, by planned end
    size_t down_node_count;
    int64_t next_start; // the head may start no job before this

    // For the checks of the order.
    int64_t *last_tried_at;               // by request: when it was last tried for a fit
    ARRAY(struct heap_entry) looked_past; // scratch space: entries taken out of `running`
    struct audit_fair_share *fair_share;  // NULL under any other order
    int64_t order_unknown_at;             // the last instant whose further starts cannot be judged
};

// How long the scheduler must assume that the job runs.
static inline int64_t audit_planned_runtime(const struct audit_replay *replay, uint32_t job)
{
    int64_t limit = auditor_job(replay->auditor, job)->limit;
    return limit == NEVER ? PLANNED_WITHOUT_LIMIT : limit;
}

// Whether a waiting job is held out of the queue: by its quota or its throttle, or because it needs
// nodes that are down.
static inline bool audit_job_is_held(const struct audit_replay *replay, uint32_t job)
{
    struct auditor *auditor = replay->auditor;
    if (!auditor_limits_allow_start(auditor, job))
        return true;
    if (replay->down_node_count == 0)
        return false;
    return !audit_fits(auditor, auditor->empty_nodes, auditor_request(auditor, job));
}
