// Adds up a list of Slurm's trackable resources, such as cpu=4,gres/gpu:a100=1,gres/gpu=1.
#pragma once

#include "workloads/sacct/sacct.h"

enum { MAX_OTHER_TRES = 16 };

// A generic resource is listed by its type, as a whole, or both ways.
struct gres_count {
    int64_t whole, typed;
};

struct tres_sum {
    struct sacct *sacct;
    struct tres tres;
    struct gres_count gpus, shards, mps;
    struct resource others[MAX_OTHER_TRES + 1];
    size_t other_count;
};

struct tres_sum tres_sum_begin(struct sacct *sacct);

// Memory is counted in bytes.
void tres_sum_add(struct tres_sum *sum, const char *name, int64_t count);
struct tres tres_sum_end(struct tres_sum *sum);
