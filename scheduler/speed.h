// How fast a job runs on given hardware. Speeds are in millionths, against hardware of speed 1. No
// scheduling rule reads them: a real scheduler does not know them either.
//
// `by_model` is a job's own list of speeds by GPU model, in ten-thousandths; or NULL.
#pragma once

#include "scheduler/scheduler.h"

static inline int64_t speed_with_error(const struct pool *pool, int64_t speed)
{
    if (pool->speed_error == 0)
        return speed;
    return max_i64((int64_t)((wide_int)speed * pool->speed_error / MILLION), 1);
}

// The speed of any job that has none of its own for the pool.
static inline int64_t speed_of_pool(const struct pool *pool)
{
    if (pool->speed == 0)
        return speed_with_error(pool, MILLION);
    return speed_with_error(pool, pool->speed);
}

// The speed of a job on the pool's GPUs. `kind` is theirs, or NULL.
int64_t speed_on_gpus(const struct pool *pool, const struct device_kind *kind,
                      const struct resource *by_model);

// The speed of a job on the slowest of its nodes.
int64_t speed_of_start(const struct cluster *cluster, const struct start *start,
                       const struct resource *by_model);

// Whether some pool has a speed other than 1.
bool cluster_has_speeds(const struct cluster *cluster);
