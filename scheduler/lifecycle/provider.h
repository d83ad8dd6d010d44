// The provider runs the nodes of the pools that scale, as a cloud does. It boots those that the
// autoscaler launches, removes those that it gives up, and takes spot nodes away. The simulator and
// the live head both drive it. It has no clock, and is handed its random times.
//
// At each instant a driver plays the provider's events after the jobs' ends, and calls
// provider_scale after the pass.
#pragma once

#include "scheduler/instance.h"
#include "scheduler/lifecycle/lifecycle.h"

// The times of one instance, which are drawn at its launch.
struct instance_times {
    int64_t boot;
    int64_t lifetime;        // from when it is up until it is taken away; or NEVER
    int64_t time_to_failure; // from when it is up; or NEVER
};

struct provider_hooks {
    struct instance_times (*draw)(void *context, const struct pool *pool);

    // One more of the instance's times has come. If that is its removal, its jobs have been
    // evicted. Each instance has a number: 0, 1, 2 and so on, in order of launch. It may be NULL.
    void (*changed)(void *context, size_t number, const struct instance *instance);
};

struct provider;

// NULL if no pool scales. The life cycle is borrowed, and must have no job yet. No node of those
// pools is there until provider_adopt or provider_begin.
struct provider *provider_create(struct lifecycle *lifecycle, const struct provider_hooks *hooks,
                                 void *context);
void provider_destroy(struct provider *provider);

// Makes the node one that the cluster began with: it is up at once. It does nothing for a node that
// is there already, or whose pool does not scale.
void provider_adopt(struct provider *provider, uint32_t node, int64_t now);

// Adopts the cluster's `initial_nodes`, and then others until each pool has its `min`.
void provider_begin(struct provider *provider, int64_t now);

// For a question about the cluster once its run is over: all nodes that are booting are up at once.
void provider_finish_boots(struct provider *provider, int64_t now);

// Call it after lifecycle_compact.
void provider_follow_compaction(struct provider *provider);

// When a node is next up, given notice or lost, or the autoscaler's next round is due; or NEVER.
int64_t provider_next_event(const struct provider *provider);

// Plays the changes to nodes that are due by `now`.
void provider_play_events(struct provider *provider, int64_t now);

// Gives the autoscaler its round, if one is due, and carries out what it decides. A node that takes
// no time to boot is then due at `now`.
void provider_scale(struct provider *provider, int64_t now);

// The node that the pool would launch next. NO_INDEX if a maximum allows none, or it does not
// scale.
uint32_t provider_next_absent(const struct provider *provider, uint32_t pool);

// The node's present instance; NULL if it has none.
const struct instance *provider_instance(const struct provider *provider, uint32_t node);

struct pool_size {
    uint32_t booting;
    uint32_t up; // with those that have had their notice
};

// The pool must be one that scales.
struct pool_size provider_pool_size(const struct provider *provider, uint32_t pool);
