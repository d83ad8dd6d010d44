// The event source for pools that scale. It drives the provider, and copies each of its instances
// into the schedule.
#pragma once

#include "sim/engine/instance_use.h"
#include "workloads/synthetic/instance_times.h"

struct engine;

// Zeroed if no pool scales.
struct scaling {
    struct provider *provider;
    struct instance_sampler *sampler;
    struct instance_use *use;
};

// Gives each pool its first nodes.
void scaling_begin(struct engine *engine);
void scaling_free(struct scaling *scaling);

// NEVER if there is none.
static inline int64_t scaling_next_event(const struct scaling *scaling)
{
    if (!scaling->provider)
        return NEVER;
    return provider_next_event(scaling->provider);
}

// Whether the node is paid for now: it is in a fixed pool, or has been launched.
bool scaling_has_node(const struct engine *engine, uint32_t node);
