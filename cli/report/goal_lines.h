// The goals of a result, as level lines in a plot of the kind `curve`.
#pragma once

#include "cli/report/plot.h"

// Draws a line for each of the goals that is on this figure. `goals` is a summary's list of them.
// Returns the highest bound, or 0 if there is none.
double plot_goal_lines(struct plot *plot, const json_t *goals, const char *figure,
                       const char *currency);
