// What a placement rule works with. The rule only ranks nodes; filling them is common to all.
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/gang.h"
#include "scheduler/nodes/nodes.h"

struct score_cache;

struct search {
    const struct nodes *nodes;
    const struct avail_view *view;
    const struct shape *shape;
    uint64_t dice;   // random bits, different for each job
    bool is_packing; // the job comes from scheduler_place
    struct gang gang;
    struct score_cache *score_cache; // NULL unless the rule has a gauge
    int32_t device;                  // a rule may name the device of a lone fraction; else -1
    const struct cluster *cluster;
    ARRAY(struct member) listed; // scratch
    struct heap ranking;         // scratch, for rules that score every node
};

// The lowest level of the index at which a node may have room.
static inline uint32_t search_level(const struct search *search)
{
    return nodes_min_level(search->nodes, search->shape);
}

static inline int64_t search_slots(const struct search *search, uint32_t node)
{
    return avail_slots(view_room(search->view, node), search->shape);
}

// Whether the job is now placed. A node without room is passed over.
static inline bool search_offer(struct search *search, uint32_t node)
{
    int64_t slots = gang_slots_in(&search->gang, view_room(search->view, node));
    return slots > 0 && gang_offer(&search->gang, node, slots);
}

// Whether the job is one task, for a part of a device, on a node where any device would do.
static inline bool search_has_lone_fraction(const struct search *search, uint32_t node)
{
    const struct shape *shape = search->shape;
    return shape->tasks == 1 && !shape->constraints && shape->gpus > 0 && shape->gpus < WHOLE &&
           search->nodes->rooms[node].is_plain;
}

// Puts the nodes that have room, with their slots, in `listed`: in the cluster's order, or in none.
void search_list_roomy(struct search *search, bool in_order);
