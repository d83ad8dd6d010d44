// The plots of a study whose cluster rents nodes. Each function returns whether it added its plot.
#pragma once

#include "cli/report/plot.h"

// For a plan whose answer is the least cost: the cost along the searched key.
bool plot_cost_valley(struct gallery *gallery);

// For a sweep that has a frontier: the cost of each point against its wait.
bool plot_cost_frontier(struct gallery *gallery);
