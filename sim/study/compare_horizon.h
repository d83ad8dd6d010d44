// Rent grows with the work, and the price of an owned node does not. So where the workload grows
// and some option scales, options are ranked by their mean cost over the coming years: the horizon.
#pragma once

#include "sim/study/compare_state.h"

// The whole years for which all good options within the budget last, but no more than the nodes
// that they buy do. It is 0 if today's cost is to decide.
int64_t comparison_find_horizon(struct comparison *comparison);

// The mean cost of a year from now until the horizon. It simulates what it needs.
double horizon_yearly_cost(struct comparison *comparison, struct point_key key);

// As points_weighted_difference, for that cost of two options. Both must last until the horizon.
json_t *horizon_cost_difference(const struct comparison *comparison, size_t option, size_t other);
