// Checks that no job waited, or went ahead of another, against what the policy guarantees. An order
// that the policy does not state is not checked, and nor is any order if passes follow a timer, or
// if victims have a grace time, during which room is kept for a job that the schedule does not
// name.
#pragma once

#include "sim/audit/replay_state.h"

// Prepares the replay for these checks, if the policy allows any. If not, its `queue` stays NULL,
// and no other function here may be called.
void audit_order_begin(struct audit_replay *replay);
void audit_order_end(struct audit_replay *replay);

// Call it before the events of an instant are applied.
void audit_order_before_instant(struct audit_replay *replay, struct replay_instant instant);

// Call these before and after an event is applied. The second takes what the first returned: the
// first job in the queue if the event's start passes it under fair share, and else NO_INDEX.
uint32_t audit_order_before_event(struct audit_replay *replay, const struct replay_event *event);
void audit_order_after_event(struct audit_replay *replay, const struct replay_event *event,
                             uint32_t passed_job);

// Checks the queue once all the events of an instant have been applied.
void audit_order_after_instant(struct audit_replay *replay, struct replay_instant instant);
