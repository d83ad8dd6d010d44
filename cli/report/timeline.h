// A run's timeline.csv, reduced to a few hundred means over time, and the plots of those.
#pragma once

#include "cli/report/plot.h"

struct timeline;

// The gallery owns the timeline. Returns NULL with an error if the file cannot be read.
struct timeline *timeline_read(struct gallery *gallery, struct error *error);

// The time of the last row, in seconds.
double timeline_span(const struct timeline *timeline);

// Adds the plots of the cluster's use and of the queue. The span must be above 0.
void plot_timeline(struct gallery *gallery, const struct timeline *timeline);
