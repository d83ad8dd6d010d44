// Decides whether a point is good enough to be a plan's answer. It must meet the goals, stay within
// the limit on lost work, and reject no job that the largest cluster would run. Where there are no
// goals, it must keep up with the work if the largest cluster does.
//
// A plan sees its study as a grid. A "line" is one combination of the keys that are not searched.
// It has a point for each value of the searched key, from the lowest (0) to the "top".
//
// Each function here may simulate the points that it needs.
#pragma once

#include "sim/study/point_cache.h"

struct plan_grid {
    struct study *study;
    struct point_cache cache;
    size_t line_count;
    size_t top;    // the index of the highest value on each line
    size_t stride; // of the searched axis, as study_stride gives it
};

// Borrows the study and the error. The caller frees the grid's cache.
struct plan_grid plan_grid_init(struct study *study, struct error *error);

// The study's number for the point with the value of this index on this line.
size_t plan_grid_point(const struct plan_grid *grid, size_t line, size_t value);

const char *plan_grid_searched_key(const struct plan_grid *grid);

// Whether that key is some pool's `nodes`.
bool plan_grid_searches_nodes(const struct plan_grid *grid);

// That point as the scenario gives it, on the search seeds.
struct point_key plan_grid_key(const struct plan_grid *grid, size_t line, size_t value);

// A new object with the value of each varied key at that point.
json_t *plan_grid_values(struct plan_grid *grid, size_t line, size_t value);

// That point's summary, which the grid's cache owns; NULL after a failure.
const json_t *plan_grid_summary(struct plan_grid *grid, size_t line, size_t value,
                                enum seed_set seeds);

// A test of the point with the value of this index on this line.
typedef bool plan_criterion(struct plan_grid *grid, size_t line, size_t value);

// Whether the point is good enough on the search seeds.
bool plan_point_passes(struct plan_grid *grid, size_t line, size_t value);

// Whether the point passes, and if it has goals and anything in it is random, passes on fresh seeds
// too.
bool plan_point_is_confirmed(struct plan_grid *grid, size_t line, size_t value);

// Whether the point passes in every respect in which the top of its line does.
bool plan_point_matches_top(struct plan_grid *grid, size_t line, size_t value);

// Whether a point still meets the goals and the limit on lost work when its workload has grown by
// this factor.
bool plan_point_passes_grown(struct plan_grid *grid, size_t point, double growth);

// Why a point is not good enough, in the words of the summary's `shortfall`; NULL if it is. Fresh
// seeds count only if the point has already been run on them.
const char *plan_point_shortfall(struct plan_grid *grid, size_t point);

// Whether a point's results depend on the seed.
bool plan_summary_is_random(const json_t *summary);

// Whether most of a point's replications are overloaded.
bool plan_summary_is_overloaded(const json_t *summary);
