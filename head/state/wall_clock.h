// A scenario's cluster and policy on the head's clock, which counts from 1970 and may run faster.
#pragma once

#include "scheduler/cluster.h"
#include "scheduler/policy.h"

struct wall_clock {
    int64_t origin; // what the scenario calls time 0
    int64_t speed;  // in millionths; it divides every duration
};

// Each result borrows from the original, and from the arena. Neither is freed by itself. The
// cluster takes from the policy the idle timeout of the pools that state none.
struct cluster wall_clock_cluster(struct wall_clock clock, const struct cluster *cluster,
                                  const struct policy *policy, struct arena *arena);
struct policy wall_clock_policy(struct wall_clock clock, const struct policy *policy,
                                struct arena *arena);
