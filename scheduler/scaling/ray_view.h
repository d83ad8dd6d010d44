// The scheduler's nodes and waiting jobs, as Ray's autoscaler would see them. Each pool is a type
// of node. A job of one task is a task, and any other is a placement group. Labels, GPU models and
// taints only say which types suit a request.
#pragma once

#include "scheduler/scaling/demand.h"
#include "scheduler/scaling/ray_round.h"

// A zeroed view is ready for ray_view_update.
struct ray_view {
    struct ray_round round;
    number_list running; // by its place in the round: each of the nodes that have booted

    // Whether the round has all that decides if the jobs can start. It lacks whatever real Ray does
    // not have, such as racks, GPU memory, or a queue in which one job blocks another.
    bool is_complete;

    ARRAY(struct ray_node) nodes;
    ARRAY(struct ray_request) tasks;
    ARRAY(struct ray_group) groups;
    number_list present;
    struct arena arena; // for one round
};

// `queued` has, by pool, the nodes that were chosen in earlier rounds and are yet to be launched.
void ray_view_update(struct ray_view *view, const struct autoscaler *autoscaler,
                     const demand_list *demands, const int64_t *queued);
void ray_view_free(struct ray_view *view);
