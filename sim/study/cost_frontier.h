// Finds the points of a sweep that trade cost against wait best, where the cluster scales.
#pragma once

#include "base/metrics/goal.h"

// A point is on the frontier if it does the work, and no other costs as little and waits as little
// while being better in one. Adds `frontier_figure` to the sweep's summary, and to each point its
// `frontier`: its place from the cheapest, which is 1, or else null.
//
// It adds nothing unless some cluster scales, the costs differ, and all points have the same jobs.
void cost_frontier_mark(json_t *sweep, struct goals goals);
