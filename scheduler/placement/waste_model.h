// A way to estimate how much of a node's free GPUs will go to waste, given the mix of jobs.
// by_waste.h makes a placement rule of any such model.
#pragma once

#include "scheduler/nodes/node_avail.h"
#include "scheduler/placement/task_mix.h"

struct waste_model {
    // Works out the parameters that `waste` needs. They live in `arena`.
    const void *(*fit)(const job_mix *mix, const struct cluster *cluster, struct arena *arena);

    // In ten-thousandths of a GPU.
    double (*waste)(const void *parameters, const struct node_avail *avail);

    // The rank of a node on which each task adds so much waste. The lowest wins.
    int64_t (*rank)(double added_waste);
};

// `pack` also reports this model's waste, whatever the placement rule is.
extern const struct waste_model FGD_MODEL;
