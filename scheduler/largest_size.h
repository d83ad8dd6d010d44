// How large a cluster can be at one time. That is every pool at its maximum, unless the pools that
// scale have a lower maximum together. Each resource then has its own largest size: the minimums,
// and for the rest the nodes that have most of that resource.
#pragma once

#include "scheduler/cluster.h"

// The most of each resource that the cluster can have at once, and the most that it can cost.
struct capacity largest_capacity(const struct cluster *cluster);

// Returns, by pool, the nodes with which the cluster has the most GPUs to book. The caller frees
// the list.
uint32_t *largest_sizes_for_gpus(const struct cluster *cluster);
