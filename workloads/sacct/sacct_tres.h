// Adds up a list of Slurm's trackable resources (TRES), such as cpu=4,gres/gpu:a100=1,gres/gpu=1.
// The readers of text and of JSON each split the list, and hand its items over one by one.
#pragma once

#include "workloads/sacct/sacct.h"

// Further resources in one list are ignored.
enum { MAX_OTHER_TRES = 16 };

// Slurm lists a generic resource as a total, by its types, or both ways.
struct gres_count {
    int64_t total;    // as in gres/gpu=3
    int64_t of_types; // the sum of items such as gres/gpu:a100=2
};

struct tres_sum {
    struct sacct *sacct;
    struct sacct_tres tres;
    struct gres_count gpus;
    struct gres_count shards;
    struct gres_count mps;
    struct resource others[MAX_OTHER_TRES + 1]; // ends with a zeroed one
    size_t other_count;
};

struct tres_sum tres_sum_begin(struct sacct *sacct);

// Adds one item. Memory is counted in bytes. An item whose count is unknown is ignored.
void tres_sum_add(struct tres_sum *sum, const char *name, int64_t count);

// Returns the sum. Its texts and its list of other resources live as long as `sacct`.
struct sacct_tres tres_sum_end(const struct tres_sum *sum);
