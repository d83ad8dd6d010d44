// The distribution of any number of durations, in a fixed space.
//
// A bucket is at most 1/64 of its value wide, so a quantile is within 0.8% of the true one. The
// mean, the minimum and the maximum are exact. Two histograms can be joined without further error.
// A zeroed histogram is empty.
#pragma once

#include <stddef.h>
#include <stdint.h>

// These reach up to 25 days. The last bucket also takes everything longer.
enum { HISTOGRAM_BUCKETS = 64 * 36 };

// Durations are microseconds.
struct histogram {
    int64_t count;
    int64_t min; // the shortest duration
    int64_t max; // the longest duration
    double sum;
    uint32_t buckets[HISTOGRAM_BUCKETS];
};

// Counts one duration. A negative one counts as 0.
void histogram_add(struct histogram *histogram, int64_t duration);

// Adds all the durations of `other` to `into`.
void histogram_join(struct histogram *into, const struct histogram *other);

// In seconds, interpolated between the two neighbouring ranks as in stats.h; 0 if it is empty.
double histogram_quantile(const struct histogram *histogram, double fraction);

// In seconds; 0 if it is empty.
double histogram_mean(const struct histogram *histogram);
