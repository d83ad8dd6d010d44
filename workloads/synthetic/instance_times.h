// Draws how long each node of a pool that scales takes to boot, and how long it lasts. Each pool
// and each of those times has a generator of its own, so the nth launch in a pool gets the same
// times under any policy and any workload.
#pragma once

#include "scheduler/lifecycle/provider.h"

struct instance_sampler;

// It borrows the cluster.
struct instance_sampler *instance_sampler_create(const struct cluster *cluster, uint64_t seed);
void instance_sampler_destroy(struct instance_sampler *sampler);

struct instance_times instance_sampler_draw(struct instance_sampler *sampler,
                                            const struct pool *pool);
