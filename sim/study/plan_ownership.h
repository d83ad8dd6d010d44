// "Own or rent?": what a plan says besides, when it has found the cheapest number of owned nodes
// beside pools that scale.
#pragma once

#include "sim/study/plan_search.h"

// A new object for the answer's `ownership`: what it would cost to rent all nodes or to own all,
// and how far the rent or the work would have to change for another answer.
json_t *plan_describe_ownership(struct plan_grid *grid, struct plan_candidate best);

// For the progress display.
enum { PLAN_POINTS_FOR_OWNERSHIP = 16 };
