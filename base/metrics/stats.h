// The exact mean, quantiles and maximum of a sample, without sorting it.
#pragma once

#include <stddef.h>

// A quantile interpolates between its two neighbouring values, as GSL's and NumPy's do.
struct stats {
    double mean;
    double p50;
    double p95;
    double p99;
    double max;
};

// Reorders the values. An empty sample gives zeros.
struct stats stats_of(double *values, size_t count);

// Fills in `each` for groups that lie side by side: group g runs from bounds[g] up to
// bounds[g + 1]. Unless `all` is NULL, it gets the statistics of all groups together. Reorders the
// values, also across groups.
void stats_of_groups(double *values, const size_t *bounds, size_t group_count, struct stats *each,
                     struct stats *all);
