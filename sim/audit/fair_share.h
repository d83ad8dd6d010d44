// The auditor's own model of the fair-share order: each user's score, and which job that puts
// first.
#pragma once

#include "sim/audit/replay_state.h"

// The caller destroys the result, which may be NULL then.
struct audit_fair_share *audit_fair_share_create(const struct auditor *auditor);
void audit_fair_share_destroy(struct audit_fair_share *fair_share);

// Brings the replay's `fair_share` up to date. It must be told of every event.
void audit_fair_share_apply(struct audit_replay *replay, const struct replay_event *event);

// The first job in the queue. It is in doubt if only the rounding of scores decides which is first.
// It takes time in proportion to the users who have waiting jobs.
struct audit_turn audit_fair_share_first(const struct audit_replay *replay, int64_t now);
