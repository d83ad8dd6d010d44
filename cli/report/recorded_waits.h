// The plot of the waits that a trace recorded, against those of a replay of the site as it is.
#pragma once

#include "cli/report/plot.h"

// Returns the plot, which the gallery owns; NULL if the summary has too few weeks or days for one.
struct plot *plot_recorded_waits(struct gallery *gallery);
