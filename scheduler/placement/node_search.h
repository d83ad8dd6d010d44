// All that a placement rule sees: one job that is known to fit, and the nodes. The rule only offers
// nodes in its order of preference. Filling them with tasks is the same for all rules.
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/gang.h"
#include "scheduler/nodes/nodes.h"
#include "scheduler/pod_rules.h"

enum { NO_DEVICE = -1 };

struct listed_node {
    uint32_t node;
    uint32_t next_in_rack; // see struct nodes_below
    int64_t slots;
};

// The listed nodes below one switch.
struct nodes_below {
    int64_t nodes;
    int64_t slots;
    uint32_t first;   // on a rack, the first of those not yet offered, in the list; else NO_INDEX
    int64_t distance; // for the rule: in links, to all the racks that the job has taken
};

struct node_search {
    const struct cluster *cluster;
    const struct network *network; // NULL if the cluster has no switches
    bool has_sockets;              // some pool binds its GPUs to sockets
    bool has_weights;              // its pools differ in weight
    const struct nodes *nodes;     // what is free now, by which rules rank nodes
    const struct avail_view *view; // what this job may use, which can be less
    const struct shape *shape;
    const struct scoring *scoring; // the policy's
    uint64_t random_bits;          // different for each job, and the same in each run with one seed
    bool is_packing;               // the job comes from scheduler_place, and never ends

    // Where the user's own rule puts a node for this job, lowest first.
    int64_t (*rank_node)(void *context, const struct shape *shape, uint32_t node);
    void *rank_context;

    // The result.
    struct gang gang;
    int32_t device; // a rule may choose it if search_is_for_one_fraction; else NO_DEVICE

    // Scratch for the rule.
    struct gang trial;
    ARRAY(struct listed_node) listed;
    ARRAY(struct nodes_below) below; // by switch; see racks.h
    struct heap heap;
};

// The first entry of the nodes' index at which a node may have a slot.
static inline size_t search_first_entry(const struct node_search *search)
{
    return index_first_for(search->nodes, search->shape);
}

static inline size_t search_next_entry(const struct node_search *search, size_t entry)
{
    return index_next_for(search->nodes, search->shape, entry);
}

static inline int64_t search_slots(const struct node_search *search, uint32_t node)
{
    return avail_slots(view_node(search->view, node), search->shape);
}

// Returns whether the job is now placed. A node without a slot is passed over.
static inline bool search_offer(struct node_search *search, uint32_t node)
{
    return gang_offer_from(&search->gang, search->view, node);
}

// The same for a listed node, which then has no slots left in the list.
static inline bool search_offer_listed(struct node_search *search, struct listed_node *listed)
{
    int64_t slots = listed->slots;
    listed->slots = 0;
    return gang_offer(&search->gang, listed->node, slots);
}

// Whether the job is one task that wants a part of a device, on a node where any device would do.
static inline bool search_is_for_one_fraction(const struct node_search *search, uint32_t node)
{
    const struct shape *shape = search->shape;
    bool wants_fraction = shape->gpus > 0 && shape->gpus < WHOLE;
    return wants_fraction && shape->tasks == 1 && shape_is_plain(shape) &&
           search->nodes->avail[node].is_plain;
}

// Both put the nodes that have a slot in `listed`, with no more slots than the job has tasks.
void search_list_in_any_order(struct node_search *search);
void search_list_in_cluster_order(struct node_search *search);

// Leaves no slots in the list to the nodes that have too few to be of any use; see gang_min_slots.
void search_unlist_too_small(struct node_search *search);

// A gang like the search's, for finding out whether the job would fit on other terms.
static inline struct gang *search_begin_trial(struct node_search *search, const struct shape *shape)
{
    gang_begin_like(&search->trial, &search->gang, shape);
    return &search->trial;
}

// Whether the nodes that have a slot complete `trial`, which must have been begun. It finds them
// through the index.
bool search_completes(const struct node_search *search, struct gang *trial);

// The nodes are borrowed.
void search_init(struct node_search *search, const struct nodes *nodes);
void search_free(struct node_search *search);
