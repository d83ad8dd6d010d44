// Adds up what the jobs hold of each pool. A pool is brought up to date only when a job joins or
// leaves it, so the cost does not grow with the number of pools.
#pragma once

#include "sim/engine/contention.h"
#include "sim/engine/engine.h"

// NULL for a cluster of one pool, whose use is that of the cluster. The result lives in the
// schedule's arena, and fills in its `by_pool`. `contention` may be NULL.
struct pool_use *pool_use_create(const struct sim_config *config, struct schedule *schedule,
                                 const struct contention *contention);

// An attempt has begun, or has ended. The contention must know of that already.
void pool_use_join(struct pool_use *use, const struct start *start, int64_t now);
void pool_use_leave(struct pool_use *use, const struct start *start, int64_t now);

// Brings all pools up to date, for a run that ends while jobs are running.
void pool_use_settle(struct pool_use *use, int64_t now);
