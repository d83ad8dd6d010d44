// A goal is a bound on one figure of a summary, such as wait.p95<30m.
#pragma once

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/arena.h"
#include "base/util/error.h"

struct goal {
    const char *text; // as the user wrote it
    const char *name; // of the figure
    enum figure_unit unit;
    bool is_ceiling;   // the figure must stay below the bound, not above it
    bool allows_equal; // written with <= or >=
    double bound;      // in the unit of the figure
};

struct goals {
    const struct goal *items;
    size_t count;
};

// Reads the texts of --goal. Unless `figures` is NULL, each must name a number that it has.
// The goals live in `arena` and borrow the texts.
bool goals_parse(struct goals *goals, const char *const *texts, size_t count, const json_t *figures,
                 struct arena *arena, struct error *error);

// The goal's figure in this summary. It is NAN if it was not measured, as with the waits of no jobs
// or the makespan of unfinished ones.
double goal_value(const struct goal *goal, const json_t *summary);

// Whether the value meets the goal. NAN meets none.
bool goal_allows(const struct goal *goal, double value);

// Returns whether the summary meets all the goals. If there are any, it adds the list `goals`, with
// a verdict on each. `runs` lists the figures of the replications whose means the summary has,
// or is NULL if those are not known.
bool goals_judge(struct goals goals, json_t *summary, const json_t *runs);
