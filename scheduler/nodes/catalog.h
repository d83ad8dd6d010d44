// What the shapes and the nodes of one scheduler must agree on: the numbers that stand for names,
// and one copy of each list that shapes point to. Equal lists have one address, so two shapes can
// be compared without reading their lists.
#pragma once

#include "base/util/intern.h"
#include "scheduler/nodes/network.h"

struct catalog {
    const struct cluster *cluster; // borrowed
    bool counts_gpu_memory;        // whether a GPU's memory limits what fits on it
    uint32_t pod_slots;            // the resource that stands for pools' `pods`; or NO_INDEX
    struct intern resource_names;  // of the custom resources that some pool offers
    struct intern node_names;      // numbered as the nodes are; empty until a request names one
    struct intern lists;
    struct network network;
};

void catalog_init(struct catalog *catalog, const struct cluster *cluster, bool counts_gpu_memory);
void catalog_free(struct catalog *catalog);

// The number of the node with this name, or NO_INDEX.
uint32_t catalog_find_node(struct catalog *catalog, const char *name);
