// A view on which changes can be tried out, such as "what if these jobs were gone?", without
// touching the view beneath it.
//
// A node is copied when it is first edited. Starting again therefore costs only the nodes that were
// changed, not the whole cluster. A zeroed overlay is ready for overlay_begin.
#pragma once

#include "scheduler/nodes/avail_view.h"

struct overlay {
    struct avail_view view;              // its totals stay those of the view beneath
    const struct node_avail **overrides; // by node: what `view` shows there, or NULL
    struct node_avail **copies;          // by node: storage for edits, made on demand and kept
    ARRAY(uint32_t) changed;             // the nodes that have an override
    struct arena arena;
};

// Drops all changes, and shows `beneath`. Every call must be for the same nodes.
void overlay_begin(struct overlay *overlay, const struct avail_view *beneath);
void overlay_free(struct overlay *overlay);

// The node as the overlay shows it, for the caller to change.
struct node_avail *overlay_edit(struct overlay *overlay, uint32_t node);

// Shows `avail` in the node's place. It is borrowed until the next overlay_begin.
void overlay_set(struct overlay *overlay, uint32_t node, const struct node_avail *avail);

// Shows the node as one on which no job may start. Nothing else may be read of it, or edited.
void overlay_close(struct overlay *overlay, uint32_t node);

// Whether overlay_edit has been called for the node since overlay_begin.
static inline bool overlay_is_edited(const struct overlay *overlay, uint32_t node)
{
    return overlay->copies[node] && overlay->overrides[node] == overlay->copies[node];
}
