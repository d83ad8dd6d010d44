// Cuts a result's requests, or its jobs, into stretches of equal number, and gives a figure for
// each stretch. A head that has become slower is slower in most stretches, and a head that was
// disturbed for a moment is slower in few.
#pragma once

#include "cli/regressions/saved_result.h"

enum { MAX_STRETCHES = 20 };

// How many values a statistic such as requests.submit.latency.p99 is of. It is 0 for a figure whose
// values are not in the result's CSV files.
size_t stretches_value_count(const struct saved_result *result, const char *figure);

// Fills in the figure for each of `count` stretches, which must be at most the number of values.
// False if the CSV file is missing or damaged, or does not agree with the summary.
bool stretches_read(const struct saved_result *result, const char *figure, size_t count,
                    double *by_stretch);
