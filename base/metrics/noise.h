// How far chance alone moves a figure from one result to another.
//
// Waits and latencies vary in proportion to their size, so these work on logarithms. A caller adds
// a floor to each value first, which keeps it above 0.
#pragma once

#include <stddef.h>

// The standard error of the difference between two logarithms.
struct log_error {
    double size;
    double degrees_of_freedom; // of the estimate; 0 if there is none
};

// Of one result, from its mean over replications and the half-width of that mean's 95% interval.
struct log_error log_error_of_interval(double mean, double half_width, size_t replications);

// Of the difference between two independent results, by Welch's rule.
struct log_error log_error_join(struct log_error one, struct log_error other);

// Of the mean of some differences, such as those between the like stretches of two tests. Sets
// `mean` too.
struct log_error log_error_of_differences(const double *differences, size_t count, double *mean);

enum { MIN_SERIES_LENGTH = 3 };

// The standard deviation of one result in a series of like results, from their logarithms in order
// of time. It goes by the steps from each to the next, so that neither a drift, a lasting change
// nor one wild result passes for noise. It needs MIN_SERIES_LENGTH results.
struct log_error log_error_of_series(const double *logs, size_t count);

// The difference that chance exceeds, in one direction, with this probability.
double log_error_bound(struct log_error error, double probability);

// The count that chance exceeds with this probability, if `count` is a draw of the same Poisson
// distribution.
double count_bound(double count, double probability);
