// The plots of a comparison of saved results.
#pragma once

#include "cli/report/plot.h"

// Adds a plot over the results for each of the main figures, starting with those that got worse.
bool plot_trends(struct gallery *gallery, struct error *error);
