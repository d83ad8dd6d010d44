// Collects nodes, one offer at a time, until they can hold all of a job's tasks.
// With a limit on its nodes it keeps that many, trading the smallest for any larger one offered
// later, so whether a job fits never depends on the order of the offers.
#pragma once

#include "scheduler/nodes/node_avail.h"

struct member {
    uint32_t node;
    int64_t tasks; // the node's slots, until gang_divide
};

struct gang {
    const struct shape *shape;
    int64_t tasks, nodes, max_nodes; // the shape's, unless they are narrowed before the offers
    int64_t slots;
    int64_t fewest;               // no member has fewer slots
    ARRAY(struct member) members; // in the order offered
};

static inline void gang_begin(struct gang *gang, const struct shape *shape)
{
    gang->shape = shape;
    gang->tasks = shape->tasks;
    gang->nodes = shape->nodes;
    gang->max_nodes = shape->max_nodes;
    gang->slots = 0;
    gang->fewest = 0;
    gang->members.count = 0;
}

// What a room has to offer. More than all the tasks matters only where nodes are traded.
static inline int64_t gang_slots_in(const struct gang *gang, const struct node_avail *room)
{
    int64_t useful = gang->max_nodes ? INT64_MAX : gang->tasks;
    return avail_slots_up_to(room, gang->shape, min_i64(useful, gang->shape->max_per_node));
}

void gang_trade(struct gang *gang, struct member offer);

// Whether the gang is now complete. Offer a node only once, and only if it has slots.
static inline bool gang_offer(struct gang *gang, uint32_t node, int64_t slots)
{
    if (gang->max_nodes && gang->members.count == (size_t)gang->max_nodes) {
        gang_trade(gang, (struct member){node, slots});
    } else {
        array_push(&gang->members, (struct member){node, slots});
        gang->slots += slots;
    }
    return gang->slots >= gang->tasks && gang->members.count >= (size_t)gang->nodes;
}

// Shares the tasks out over a complete gang: each node is filled, but leaves one for each later.
void gang_divide(struct gang *gang);
