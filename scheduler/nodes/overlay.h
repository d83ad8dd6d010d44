// A view to try things out on. A node's room is copied when it is first changed, so beginning
// again costs only what was changed. A zeroed sketch is ready to begin.
#pragma once

#include "scheduler/nodes/nodes.h"

struct overlay {
    struct avail_view view;         // its totals stay those of the base
    const struct node_avail **seen; // by node: as view.reduced
    struct node_avail **own;        // by node; made on demand, and kept
    ARRAY(uint32_t) changed;
    struct arena arena;
};

void overlay_begin(struct overlay *overlay, const struct avail_view *base);
void overlay_free(struct overlay *overlay);

// The node's room, to be changed.
struct node_avail *overlay_room(struct overlay *overlay, uint32_t node);

// Shows another room in the node's place. It is borrowed.
void overlay_show(struct overlay *overlay, uint32_t node, const struct node_avail *room);
