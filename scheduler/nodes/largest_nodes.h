// What a limited number of empty nodes could hold of a shape, if the largest were taken.
#pragma once

#include "scheduler/nodes/nodes.h"

// Some nodes that each have a slot for a shape.
struct suited_nodes {
    int64_t nodes;
    int64_t slots; // of all of them
};

// Adds `count` nodes that are alike, unless they have no slot.
void suited_nodes_add(struct suited_nodes *suited, int64_t count, int64_t slots_each);

// Adds the `count` empty nodes that have the most slots. Of each pool it takes no more than
// `nodes_of` gives.
void suited_nodes_add_largest(struct suited_nodes *suited, const struct nodes *nodes,
                              const struct shape *shape, int64_t count,
                              int64_t (*nodes_of)(const struct pool *pool));
