// Sums of a shape's slots by rack, or by tree, for a search in which the nodes' slots rise and
// fall. It tells at once when no gang could be complete, which spares the search collecting one.
//
// A change costs O(log racks). For a shape that the switches do not limit, it does nothing.
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/shape.h"

// A zeroed one is ready for switch_slots_begin.
struct switch_slots {
    const struct shape *shape;
    ARRAY(int64_t) by_switch;
    struct heap most; // of switches, those with the most slots first
    ARRAY(struct heap_entry) scratch;
};

// No node has a slot at first.
void switch_slots_begin(struct switch_slots *sums, const struct shape *shape);
void switch_slots_free(struct switch_slots *sums);

// The parts of the functions below for a shape with a network.
void switch_slots_add_on_network(struct switch_slots *sums, uint32_t node, int64_t change);
bool switch_slots_suffice_on_network(struct switch_slots *sums);

static inline void switch_slots_add(struct switch_slots *sums, uint32_t node, int64_t change)
{
    if (sums->shape->network && change != 0)
        switch_slots_add_on_network(sums, node, change);
}

// Whether one tree, or as many racks as the job may span, have the slots for it. Only a no is
// certain.
static inline bool switch_slots_suffice(struct switch_slots *sums)
{
    return !sums->shape->network || switch_slots_suffice_on_network(sums);
}
