// A bound on one figure of a summary, such as wait.p95<30m.
#pragma once

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/arena.h"
#include "base/util/error.h"

struct goal {
    const char *text, *name;
    enum figure_unit unit;
    bool is_ceiling, allows_equal;
    double bound;
};

struct goals {
    const struct goal *items;
    size_t count;
};

// Each must name a number that `figures` has, unless that is NULL.
// The goals live in `arena` and borrow the texts.
bool goals_parse(struct goals *goals, const char *const *texts, size_t count, const json_t *figures,
                 struct arena *arena, struct error *error);

// NAN where nothing was measured: the waits of no jobs, or the makespan of unfinished ones.
double goal_value(const struct goal *goal, const json_t *summary);

// NAN meets no goal.
bool goal_allows(const struct goal *goal, double value);

// Adds `goals`, if there are any: each with its value, and whether it is met. Whether all are.
// `runs` is the list of figures whose means the summary has.
bool goals_judge(struct goals goals, json_t *summary, const json_t *runs);
