// Judges the options of a comparison, and chooses among them.
//
// A function that takes a speed error answers for the case that the speeds are off by that much.
// Each may simulate the points that it needs.
#pragma once

#include "sim/study/compare_state.h"

#define NO_SPEED_ERROR ((struct speed_error){0})

// Simulates every option, and sets the members of the comparison that depend on all of them.
void comparison_simulate_options(struct comparison *comparison);

bool comparison_has_goals(const struct comparison *comparison);
bool option_is_within_budget(const struct comparison *comparison, size_t option);

// The summary of the option's runs, which the cache owns; NULL after a failure.
const json_t *option_summary(struct comparison *comparison, size_t option,
                             struct speed_error error);

// A figure of compare_state.h. `lasts` is 0 for an option that falls short now, and NAN without
// growth.
double option_figure(struct comparison *comparison, size_t option, struct speed_error error,
                     const char *name);

// Why the option's runs are not good enough: "goals", "rejections" or "lost_work". NULL if they
// are.
const char *option_run_shortfall(struct comparison *comparison, size_t option,
                                 struct speed_error error);

// The same, but it also judges the goals on the option's own figures.
const char *option_shortfall(struct comparison *comparison, size_t option,
                             struct speed_error error);

// Whether neither option is cheaper than the other.
bool options_cost_the_same(struct comparison *comparison, size_t option, size_t other);

// The best option but for `excluded`, which may be NO_OPTION; or NO_OPTION if none is good enough.
size_t comparison_choose(struct comparison *comparison, struct speed_error error, size_t excluded);
