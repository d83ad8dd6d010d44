// Searches a study for the smallest value that meets its goals. docs/capacity.md gives the method.
#pragma once

#include "sim/study/points.h"
#include "sim/study/study.h"

// Fails unless the study has goals, and numbers to search through.
bool plan_check(const struct study *study, struct error *error);

// Returns the summary, or NULL with an error. `tried` gets the runs of the search, in order of
// point.
json_t *plan_perform(struct study *study, struct points *tried, struct error *error);
