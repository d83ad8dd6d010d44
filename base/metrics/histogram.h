// Durations in a fixed space, however many there are. A bucket is at most 1/64 of its value wide,
// so a quantile is within 0.8%; the mean, the least and the greatest are exact. A zeroed one is
// empty.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { HISTOGRAM_BUCKETS = 64 * 36 }; // up to 25 days; the last takes all beyond

struct histogram {
    int64_t count, least, greatest;
    double sum;
    uint32_t buckets[HISTOGRAM_BUCKETS];
};

// A negative duration counts as 0.
void histogram_add(struct histogram *histogram, int64_t duration);
void histogram_join(struct histogram *into, const struct histogram *other);

// In seconds, between the two neighbouring ranks as in base/metrics/stats.h; 0 if it is empty.
double histogram_quantile(const struct histogram *histogram, double fraction);
double histogram_mean(const struct histogram *histogram);
