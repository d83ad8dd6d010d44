// A way to tell how much of a node's free GPUs will go to waste, learnt from the mix of jobs.
// placement_by_waste puts a job where that grows least.
#pragma once

#include "scheduler/nodes/node_avail.h"

// So many jobs have this shape.
struct kind {
    const struct shape *shape;
    int64_t jobs;
};

typedef ARRAY(struct kind) kind_array;

struct scorer {
    // What `waste` needs to know. It lives in `arena`.
    const void *(*learn)(const kind_array *kinds, const struct catalog *catalog,
                         struct arena *arena);
    // In ten-thousandths of a GPU.
    double (*waste)(const void *lesson, const struct node_avail *room);
    // Of a place that adds so much waste. The lowest wins, and among equals the first node.
    int64_t (*rank)(double added);
};

// One task of some jobs, with its part of them all.
struct typical {
    struct shape task;
    double weight;
};

typedef ARRAY(struct typical) typical_array;

// The heaviest first.
void typicals_sort(typical_array *typicals);

// The tasks of all kinds, those that are alike after `simplify` as one, the commonest first.
// Weights count tasks. The caller frees the array.
typical_array typicals_of(const kind_array *kinds, void (*simplify)(struct shape *task));
