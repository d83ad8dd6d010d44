// An autoscaler's rule decides which nodes to launch and to remove. Each has files of its own in
// this folder, a line below, and a row in policies/policy.c.
#pragma once

#include "scheduler/core/rules.h"

struct autoscaler;

// Only `round` is required.
struct autoscaler_rule {
    // Calls autoscaler_launch and autoscaler_remove. Each pool has been brought up to its `min`
    // before. There is a round only after jobs or nodes have changed, or if the last one asked for
    // it, so that time in which nothing happens costs nothing.
    void (*round)(struct autoscaler *autoscaler, void *state);

    // The rule's own state.
    void *(*create)(struct autoscaler *autoscaler);
    void (*destroy)(void *state);

    // A job has joined the queue, or has left it. It may be called during a pass.
    void (*note_job)(struct autoscaler *autoscaler, void *state, uint32_t ticket, bool has_joined);

    // The scheduler has been compacted, so all that points into the old one must be dropped without
    // being read. Tickets and nodes keep their numbers. Afterwards `note_job` is called for each
    // waiting job.
    void (*change_scheduler)(struct autoscaler *autoscaler, void *state);

    // Rounds fall on multiples of this. Without this function, a round follows each change at once.
    int64_t (*interval)(const struct policy *policy);

    int64_t idle_timeout; // for a pool that states none

    const char *keys[MAX_RULE_KEYS]; // those of POLICY_KEYS that have a meaning under this rule
};

extern const struct autoscaler_rule AUTOSCALER_SIMPLE;
extern const struct autoscaler_rule AUTOSCALER_RAY;
extern const struct autoscaler_rule AUTOSCALER_KUBERNETES;
