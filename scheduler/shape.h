// A request made ready for one cluster: its names are resolved, so fitting is plain arithmetic.
#pragma once

#include "base/intern.h"
#include "scheduler/cluster.h"

// What shapes and rooms must agree on.
struct catalogue {
    const struct cluster *cluster;
    struct intern resource_names;
    struct intern lists; // shapes' lists, shared where equal
};

struct shape {
    int64_t tasks, nodes;
    int64_t max_per_node;       // never 0
    int64_t cpus, memory, gpus; // for each task
    const int64_t *resources;   // for each task, in the catalogue's order; NULL for none
    const bool *suits_pool;
    const char *rejection;
    uint32_t number;

    // Kept by fit.c: every node that had room for a task when the node log stood at `roomy_as_of`.
    ARRAY(uint32_t) roomy;
    uint64_t roomy_as_of; // 0 when unknown

    // Kept by outlook.c, likewise.
    uint8_t obstacle;
    uint64_t obstacle_as_of;
};

void catalogue_init(struct catalogue *catalogue, const struct cluster *cluster);
void catalogue_free(struct catalogue *catalogue);

// Leaves `rejection` and `number` to the caller.
struct shape shape_of(struct catalogue *catalogue, const struct request *request);
