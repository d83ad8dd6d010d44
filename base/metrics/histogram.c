// The buckets are laid out as in HdrHistogram. Each duration below 128 has a bucket to itself.
// From there on, each range from a power of two to the next is split into 64 buckets of equal
// width.
#include "base/metrics/histogram.h"

#include "base/util/numbers.h"
#include "base/util/units.h"

enum { PRECISION_BITS = 6, BUCKETS_PER_DOUBLING = 1 << PRECISION_BITS };

static size_t bucket_of(int64_t duration)
{
    int64_t highest_bit = 63 - __builtin_clzll((uint64_t)duration | 1);
    int64_t dropped_bits = max_i64(highest_bit - PRECISION_BITS, 0);
    int64_t bucket = dropped_bits * BUCKETS_PER_DOUBLING + (duration >> dropped_bits);
    return (size_t)min_i64(bucket, HISTOGRAM_BUCKETS - 1);
}

static int64_t middle_of(int64_t bucket)
{
    int64_t dropped_bits = max_i64(bucket / BUCKETS_PER_DOUBLING - 1, 0);
    int64_t lowest = (bucket - dropped_bits * BUCKETS_PER_DOUBLING) << dropped_bits;
    int64_t width = INT64_C(1) << dropped_bits;
    return lowest + width / 2;
}

// Call this before the count goes up, because an empty histogram has no minimum to keep.
static void extend_range(struct histogram *histogram, int64_t low, int64_t high)
{
    if (histogram->count == 0 || low < histogram->min)
        histogram->min = low;
    if (high > histogram->max)
        histogram->max = high;
}

void histogram_add(struct histogram *histogram, int64_t duration)
{
    duration = max_i64(duration, 0);
    extend_range(histogram, duration, duration);
    histogram->count++;
    histogram->sum += (double)duration;
    histogram->buckets[bucket_of(duration)]++;
}

void histogram_join(struct histogram *into, const struct histogram *other)
{
    if (other->count == 0)
        return;

    extend_range(into, other->min, other->max);
    into->count += other->count;
    into->sum += other->sum;
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        into->buckets[bucket] += other->buckets[bucket];
}

// The duration that has `rank` others before it in rising order.
static int64_t duration_at_rank(const struct histogram *histogram, int64_t rank)
{
    if (rank == 0)
        return histogram->min;
    if (rank >= histogram->count - 1)
        return histogram->max;

    int64_t bucket = 0;
    int64_t counted = histogram->buckets[0];
    while (counted <= rank && bucket + 1 < HISTOGRAM_BUCKETS) {
        bucket++;
        counted += histogram->buckets[bucket];
    }

    // The middle of the first or the last bucket may lie beyond every real duration.
    return min_i64(max_i64(middle_of(bucket), histogram->min), histogram->max);
}

double histogram_quantile(const struct histogram *histogram, double fraction)
{
    double position = fraction * (double)max_i64(histogram->count - 1, 0);
    int64_t rank = (int64_t)position;
    double below = in_seconds(duration_at_rank(histogram, rank));
    double above = in_seconds(duration_at_rank(histogram, rank + 1));
    return below + (position - (double)rank) * (above - below);
}

double histogram_mean(const struct histogram *histogram)
{
    return ratio(histogram->sum / SECOND, (double)histogram->count);
}
