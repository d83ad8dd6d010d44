// The nodes that are still open in a main pass of Slurm's cycle. A blocked job keeps later jobs off
// the nodes that it names, or else off its partition.
//
// Most jobs can run either only in closed pools or only in open ones. So a pool's nodes are closed
// in the view only once a job comes that could run in both kinds.
#pragma once

#include "scheduler/nodes/nodes.h"
#include "scheduler/nodes/overlay.h"

struct open_pool {
    int64_t open_count; // of its nodes
    bool is_shown_open; // the view does not show yet that it is closed
};

// A zeroed one is ready for open_nodes_begin.
struct open_nodes {
    const struct nodes *nodes;
    ARRAY(struct open_pool) pools;
    int64_t open_count;
    struct overlay overlay;
};

// Opens all nodes.
void open_nodes_begin(struct open_nodes *open, const struct nodes *nodes);
void open_nodes_free(struct open_nodes *open);

// What is free on the open nodes, as far as this shape is concerned; NULL if all its pools are
// closed.
const struct avail_view *open_nodes_view(struct open_nodes *open, const struct shape *shape);

// Closes the nodes of a blocked job. Returns false if that leaves no node open.
bool open_nodes_close_for(struct open_nodes *open, const struct shape *shape);
