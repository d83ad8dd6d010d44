// Finds the options that only chance may have kept from being the best of a comparison with goals.
#pragma once

#include "sim/study/compare_state.h"

// A new list for the summary's `undecided`. Each item has an `option`, and the `figure` by which it
// lost to the best although their difference in it is within the noise. `described` has the summary
// of each option.
json_t *comparison_doubts(const struct comparison *comparison, const json_t *described,
                          size_t best);
