// A sweep runs every point of a study, either whole or as one of several shards.
#pragma once

#include "sim/study/points.h"
#include "sim/study/study.h"

enum { MAX_SWEEP_RUNS = 200000 };

// Runs are numbered point by point. A shard has the runs index, index + count, index + 2 * count
// and so on, which spreads slow and quick points evenly over the shards.
struct shard {
    size_t index;
    size_t count;
};

// A zeroed sweep is empty.
struct sweep {
    json_t *heading; // the members that start its summary
    struct points points;
    struct goals goals;
    uint64_t fingerprint; // a hash of the heading and of every scenario; equal in all its shards
};

// Sets the sweep up, and checks every point without running any. It borrows the study's goals. The
// caller frees the sweep, even after a failure.
bool sweep_init(struct sweep *sweep, const struct study *study, struct error *error);
void sweep_free(struct sweep *sweep);

// The number of runs in the whole sweep.
static inline size_t sweep_run_count(const struct sweep *sweep)
{
    return sweep->points.list.count * sweep->points.replications;
}

// Where the sweep keeps the figures of a run. They are NULL until the run is done or read.
static inline char **sweep_run_figures(const struct sweep *sweep, size_t run)
{
    size_t replications = sweep->points.replications;
    const struct point *point = &sweep->points.list.items[run / replications];
    return &point->runs[run % replications];
}

// Simulates the runs of one shard. The whole sweep is shard 0 of 1.
bool sweep_simulate(struct sweep *sweep, struct study *study, struct shard shard,
                    struct error *error);

// Returns a new summary. `shard` is NULL for the whole sweep. A shard's summary compares no points.
json_t *sweep_summary(struct sweep *sweep, const struct shard *shard);
