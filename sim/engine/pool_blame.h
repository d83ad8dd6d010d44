// Blames the time for which jobs wait on the pools that lack room for them.
//
// Asking the scheduler at every instant would slow every run. So the waiting, in jobs times time,
// is sampled at even steps, and a stretch that is longer than a step counts for just what it is.
// The step grows with the run, which keeps the samples to a few hundred. The first few stretches
// all count exactly, so a run of a few jobs has no error at all.
#pragma once

#include "sim/engine/engine.h"

struct pool_blame {
    const struct sim_config *config;
    struct schedule *schedule;
    struct scheduler *scheduler;

    // These are jobs times microseconds.
    double step;
    double unsampled; // what the samples fall short of the waiting; within half a step of 0
    double total;     // without `unsampled`

    uint32_t samples;
};

// It borrows all three, and fills in the schedule's `waiting_by_pool`.
struct pool_blame pool_blame_create(const struct sim_config *config, struct schedule *schedule,
                                    struct scheduler *scheduler);

// The rare part of pool_blame_accrue.
void pool_blame_sample(struct pool_blame *blame, const struct moment *now, double waited);

// The clock is about to move on to `time`. Waits count from the warm-up on, also after the end of
// the period.
static inline void pool_blame_accrue(struct pool_blame *blame, const struct moment *now,
                                     int64_t time)
{
    if (now->waiting == 0 || time <= blame->config->warmup)
        return;

    double waited = now->waiting * (double)(time - max_i64(now->time, blame->config->warmup));
    if (blame->unsampled + waited > blame->step / 2)
        pool_blame_sample(blame, now, waited);
    else
        blame->unsampled += waited;
}
