// Where the replay stands: which jobs wait and which attempts run. The checks of the replay and of
// the queue's order share this.
#pragma once

#include "sim/audit/events.h"
#include "sim/audit/forecast.h"
#include "sim/audit/queue.h"

struct audit_replay {
    struct auditor *auditor;
    struct policy_guarantees guarantees;
    int64_t running_count;
    int64_t next_start; // the head may start no job before this

    // For the checks of the order. The pointers are NULL if there are to be none.
    struct audit_queue *queue;
    struct audit_forecasts *forecasts;
    struct audit_fair_share *fair_share; // NULL under any other order
    int64_t next_reservation_change;
    bool joins_are_in_doubt;    // the order in which jobs join the queue at this instant is unknown
    int64_t order_unknown_at;   // the last instant whose further starts cannot be judged
    int64_t last_unjudged;      // the last instant that was counted as unjudged
    ARRAY(uint32_t) backfilled; // scratch space: attempts
};
