// One round of Ray's autoscaler (version 2), as a function of plain vectors of resources. It knows
// nothing of the scheduler, and is held to rounds that were recorded from Ray itself.
//
// 1. Each type is brought up to its minimum.
// 2. Nodes above a type's maximum, or the cluster's, are removed.
// 3. The floor is placed against the nodes' totals, all or nothing.
// 4. Each group is placed, all or nothing.
// 5. The tasks are placed. Those that fit nowhere are unmet, and block nothing.
// 6. A node that has been idle for more than its timeout is removed, unless something was placed on
//    it or its type is at its minimum.
//
// ray_books.h says what it means to place.
#pragma once

#include <stdbool.h>

#include "base/util/arena.h"
#include "base/util/units.h"

// The places in a vector. Amounts are in the units of base/util/units.h. A node's GPUs are one
// number, so fractions add up across its devices.
enum { RAY_CPUS, RAY_GPUS, RAY_MEMORY, RAY_FIRST_CUSTOM };

struct ray_type {
    const int64_t *total; // with MEMORY_UNLIMITED if it states no memory
    int64_t min;
    int64_t max;
    int64_t idle_timeout; // or NEVER
    int64_t unlisted;     // how many of its nodes `nodes` leaves out, as nothing could fit them
};

struct ray_node {
    uint32_t type;
    bool is_starting;    // it is queued or booting
    const int64_t *used; // NULL for nothing
    int64_t idle_for;    // 0 if it has work, or is starting
};

// Equal tasks, or equal bundles of one group.
struct ray_request {
    const int64_t *amounts; // of each
    int64_t count;
    const uint8_t *suits; // by type: whether it may run there; NULL for all
    int64_t selectors;    // how many labels it selects nodes by
};

struct ray_requests {
    const struct ray_request *items;
    size_t count;
};

// Equal placement groups. PACK and SPREAD make no difference to Ray's autoscaler.
struct ray_group {
    struct ray_requests bundles;
    int64_t count;
    bool is_on_one_node;  // STRICT_PACK
    int64_t max_per_node; // of its bundles: 1 for STRICT_SPREAD, or 0 for any number
};

struct ray_round {
    size_t resource_count; // the length of every vector
    const struct ray_type *types;
    size_t type_count;
    const struct ray_node *nodes; // ties go to the first
    size_t node_count;
    int64_t max_nodes; // of all types together; INT64_MAX for any number

    struct ray_requests floor; // of request_resources()
    const struct ray_group *groups;
    size_t group_count;
    struct ray_requests tasks;
};

enum ray_removal { RAY_STAYS, RAY_IDLE, RAY_OVER_TYPE_MAX, RAY_OVER_CLUSTER_MAX };

struct ray_outcome {
    int64_t *launches;          // by type
    enum ray_removal *removals; // by node
    int64_t *unmet_groups;      // by group: how many of them
    int64_t *unmet_tasks;       // by request: how many of them
};

// The outcome's lists are in the arena.
struct ray_outcome ray_decide(const struct ray_round *round, struct arena *arena);
