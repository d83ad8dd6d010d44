// A gang is the set of nodes on which a job's tasks start together. It is collected one offered
// node at a time, until the members' slots can hold all the tasks.
//
// If the job may use at most k nodes, the gang keeps k members, and replaces the one with the
// fewest slots by any larger node that is offered later. So the order of the offers decides where
// a job goes, but never whether it fits.
//
// That also holds where switches limit a job's nodes. The gang then has no members until some of
// the nodes that were offered can hold the job; see gang_network.c.
#pragma once

#include "scheduler/nodes/avail_view.h"

struct gang_member {
    uint32_t node;
    int64_t slots; // how many tasks the node has room for
    int64_t tasks; // how many it gets; set by gang_divide
};

struct gang {
    const struct shape *shape;

    // These are the shape's, unless the caller changes them before the first offer.
    int64_t tasks;
    int64_t min_nodes;
    int64_t max_nodes;
    const struct network *network; // or NULL
    int64_t max_racks;             // 0 for any; it counts only with a network

    ARRAY(struct gang_member) members; // in the order offered
    int64_t slots;                     // of all members
    int64_t min_member_slots;          // no member has fewer; it may be too low

    // With a network: the offers so far.
    struct gang_groups *groups;
    bool has_offers;
};

static inline void gang_drop_members(struct gang *gang)
{
    gang->members.count = 0;
    gang->slots = 0;
    gang->min_member_slots = 0;
}

// Afterwards each node may be offered again.
static inline void gang_forget_offers(struct gang *gang)
{
    gang_drop_members(gang);
    gang->has_offers = false;
}

static inline void gang_begin(struct gang *gang, const struct shape *shape)
{
    gang->shape = shape;
    gang->tasks = shape->tasks;
    gang->min_nodes = shape->min_nodes;
    gang->max_nodes = shape->max_nodes;
    gang->network = shape->network;
    if (shape->network)
        gang->max_racks = shape_layout(shape)->max_switches;
    gang_forget_offers(gang);
}

// Begins a gang that needs what `model` does, but counts its slots for `shape`.
static inline void gang_begin_like(struct gang *gang, const struct gang *model,
                                   const struct shape *shape)
{
    gang->shape = shape;
    gang->tasks = model->tasks;
    gang->min_nodes = model->min_nodes;
    gang->max_nodes = model->max_nodes;
    gang->network = model->network;
    gang->max_racks = model->max_racks;
    gang_forget_offers(gang);
}

void gang_groups_free(struct gang_groups *groups);

static inline void gang_free(struct gang *gang)
{
    array_free(&gang->members);
    gang_groups_free(gang->groups);
}

// A node with fewer slots is of no use: the other members could not hold the rest of the tasks.
static inline int64_t gang_min_slots(const struct gang *gang)
{
    wide_int on_others = (wide_int)(gang->max_nodes - 1) * gang->shape->max_per_node;
    if (gang->max_nodes == 0 || on_others >= gang->tasks)
        return 1;
    return gang->tasks - (int64_t)on_others;
}

// The slots that a node has to offer. More than the job's tasks matter only where members may be
// replaced, so elsewhere the count stops there.
static inline int64_t gang_slots_on(const struct gang *gang, const struct node_avail *avail)
{
    int64_t enough = gang->shape->max_per_node;
    if (gang->max_nodes == 0)
        enough = min_i64(enough, gang->tasks);
    return avail_slots_up_to(avail, gang->shape, enough);
}

// The part of gang_offer for a gang that already has all the members that it may have.
void gang_replace_smallest(struct gang *gang, struct gang_member offer);

// The part of gang_offer for a gang with a network.
bool gang_offer_on_network(struct gang *gang, struct gang_member offer);

// The part of gang_offer for a node that the switches allow.
static inline bool gang_add(struct gang *gang, uint32_t node, int64_t slots)
{
    if (gang->max_nodes > 0 && gang->members.count == (size_t)gang->max_nodes) {
        gang_replace_smallest(gang, (struct gang_member){.node = node, .slots = slots});
    } else {
        array_push(&gang->members, (struct gang_member){.node = node, .slots = slots});
        gang->slots += slots;
    }
    return gang->slots >= gang->tasks && gang->members.count >= (size_t)gang->min_nodes;
}

// Returns whether the gang is now complete. A node without slots is passed over, and gives false.
// Each node may be offered only once.
static inline bool gang_offer(struct gang *gang, uint32_t node, int64_t slots)
{
    if (slots <= 0)
        return false;

    if (gang->network)
        return gang_offer_on_network(gang, (struct gang_member){.node = node, .slots = slots});
    return gang_add(gang, node, slots);
}

// As gang_offer, with the slots that the view shows on the node.
static inline bool gang_offer_from(struct gang *gang, const struct avail_view *view, uint32_t node)
{
    return gang_offer(gang, node, gang_slots_on(gang, view_node(view, node)));
}

// Shares the tasks out over a complete gang. Each member in turn is filled, but leaves at least one
// task for each member after it.
void gang_divide(struct gang *gang);
