// What the summary of a comparison says of each option. docs/reference/output.md defines the
// members.
#pragma once

#include "sim/study/compare_state.h"

// A new summary of the option. `best` may be NO_OPTION.
json_t *option_describe(struct comparison *comparison, size_t option, size_t best);

// A new object with the option's paired differences from another, by figure.
json_t *option_differences(const struct comparison *comparison, size_t option, size_t other);

// A new text with the day after so many years of growth, which counts from the end of the jobs'
// period, or else from time 0. It is null if the scenario has no dates.
json_t *day_of_growth(struct comparison *comparison, double years);
