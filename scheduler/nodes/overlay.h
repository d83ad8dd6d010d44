// A view to try things out on. A node's room is copied when it is first changed, so beginning
// again costs only what was changed. A zeroed sketch is ready to begin.
#pragma once

#include "scheduler/nodes/nodes.h"

struct sketch {
    struct view view;         // its totals stay those of the base
    const struct room **seen; // by node: as view.reduced
    struct room **own;        // by node; made on demand, and kept
    ARRAY(uint32_t) changed;
    struct arena arena;
};

void sketch_begin(struct sketch *sketch, const struct view *base);
void sketch_free(struct sketch *sketch);

// The node's room, to be changed.
struct room *sketch_room(struct sketch *sketch, uint32_t node);

// Shows another room in the node's place. It is borrowed.
void sketch_show(struct sketch *sketch, uint32_t node, const struct room *room);
