// Finds a cluster's nodes by name. Most runs name no node, so a cluster has no index of its own.
// Whoever needs one keeps a `struct intern`, which starts zeroed and is freed with intern_free.
#pragma once

#include "base/util/intern.h"
#include "scheduler/cluster.h"

// Adds the names that the index still lacks, so that each has the number of its node.
void node_names_index(struct intern *names, const struct cluster *cluster);

// Returns the node with this name, or NO_INDEX. The first call fills the index.
uint32_t node_names_find(struct intern *names, const struct cluster *cluster, const char *name);
