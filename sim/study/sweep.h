// Every point of a study, whole or as one of several shards. A zeroed sweep is empty.
#pragma once

#include "sim/study/points.h"
#include "sim/study/study.h"

enum { MAX_SWEEP_RUNS = 200000 };

// Runs are numbered point by point, and dealt out in turn, which evens out slow and quick points.
struct shard {
    size_t index, count;
};

struct sweep {
    json_t *heading;
    struct points points;
    struct goals goals;
    uint64_t fingerprint; // equal for the shards of one sweep
};

// Checks every point, and runs none. The caller frees the sweep, even after a failure.
bool sweep_lay_out(struct sweep *sweep, const struct study *study, struct error *error);
void sweep_free(struct sweep *sweep);

static inline size_t sweep_runs(const struct sweep *sweep)
{
    return sweep->points.list.count * sweep->points.replications;
}

static inline char **sweep_run(const struct sweep *sweep, size_t run)
{
    size_t replications = sweep->points.replications;
    return &sweep->points.list.items[run / replications].runs[run % replications];
}

bool sweep_perform(struct sweep *sweep, struct study *study, struct shard shard,
                   struct error *error);

// `shard` is NULL for the whole sweep. A shard's summary compares no points.
json_t *sweep_summary(const struct sweep *sweep, const struct shard *shard);
