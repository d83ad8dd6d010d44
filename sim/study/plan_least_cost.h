// Where nodes are rented, a lower value need not be cheaper: fewer owned nodes mean more rent, and
// a shorter idle time means more boots. The cost along a line is then a valley, and this searches
// for its lowest point among those that are good enough.
#pragma once

#include "sim/study/plan_search.h"

// Whether the jobs decide some of the cost on this line, and the searched key leaves them alone.
bool plan_line_rents(struct plan_grid *grid, size_t line);

// Moves a candidate, which is the lowest good value of such a line, to the cheapest good value.
void plan_seek_least_cost(struct plan_grid *grid, struct plan_candidate *candidate);

// A new object for the answer's `least_cost`: how flat the valley is, and what bounds it.
json_t *plan_describe_least_cost(struct plan_grid *grid, struct plan_candidate best);

// For the progress display.
enum { PLAN_POINTS_FOR_LEAST_COST = 16 };
