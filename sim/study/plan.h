// Searches a study for the smallest value of one key that meets its goals, or where nodes are
// rented for the cheapest. plan.c opens with the method, and docs/plan/capacity.md explains it to
// users.
#pragma once

#include "sim/study/points.h"
#include "sim/study/study.h"

// Fails unless the study has goals or rent, rising numbers to search through, and few enough
// combinations of its other keys.
bool plan_check(const struct study *study, struct error *error);

// Searches a study that has passed plan_check. Returns a new summary, or NULL with an error.
// `tried` must be zeroed, and gets the runs of the search in order of point. The caller frees it.
json_t *plan_find_answer(struct study *study, struct points *tried, struct error *error);
