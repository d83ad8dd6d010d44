// The mean, quantiles and maximum of a sample, in linear time.
#pragma once

#include <stddef.h>

struct stats {
    double mean, p50, p95, p99, max;
};

// No value may be negative. Quantiles interpolate between neighbours, as GSL's and NumPy's do.
// An empty sample gives zeros.
struct stats stats_of(const double *values, size_t count);

// Of each group, which runs from its own bound to the next; and of them all, unless `all` is NULL.
void stats_of_groups(const double *values, const size_t *bounds, size_t group_count,
                     struct stats *each, struct stats *all);
