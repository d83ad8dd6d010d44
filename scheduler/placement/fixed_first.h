// A node of a fixed pool is paid for whether it is used or not. A job on a node of a pool that
// scales keeps that node from being removed. So a job gets the latter only as far as it must.
#pragma once

#include "scheduler/nodes/overlay.h"
#include "scheduler/placement/node_search.h"

// Whether the cluster has both kinds of pool.
bool fixed_first_applies(const struct cluster *cluster);

// Takes the nodes that the search's gang can do without, of the pools that scale, out of its view.
// That view may then be the overlay's. If the fixed pools have no slot, it leaves all to choose
// from.
void fixed_first_narrow_view(struct node_search *search, struct overlay *overlay);
