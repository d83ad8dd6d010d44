// Checks that no job waited, or went ahead of another, against what the policy guarantees. An order
// that the policy does not state is not checked, and nor is any order if passes follow a timer.
#pragma once

#include "sim/audit/replay_state.h"

// Where the job stands under an order that does not change while it waits. A lower key comes first,
// and of equal keys the lower job number. Under any other order all keys are 0.
int64_t audit_queue_key(const struct audit_replay *replay, uint32_t job);

// Checks the queue once all the events of an instant have been applied.
void audit_order_after_instant(struct audit_replay *replay, struct replay_instant instant);

// Under fair share, checks a start before it is applied. If it is backfilled ahead of the first job
// in the queue, returns that job, and otherwise NO_INDEX.
uint32_t audit_order_before_start(struct audit_replay *replay, const struct replay_event *start);

// Once such a start has been applied, checks that it does not delay the job that it passed.
void audit_order_after_backfill(struct audit_replay *replay, const struct replay_event *start,
                                uint32_t first_job);
