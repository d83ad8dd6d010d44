// A mean with its 95% confidence interval, by Student's t.
#pragma once

#include <stddef.h>

struct interval {
    double mean;
    double half_width; // 0 for a single value, which says nothing about the spread
};

// The values must be independent draws, as the figures of replications are.
struct interval interval_of(const double *values, size_t count);
