#include "base/metrics/histogram.h"

#include "base/util/numbers.h"
#include "base/util/units.h"

enum { OCTAVE_BITS = 6, PER_OCTAVE = 1 << OCTAVE_BITS };

static size_t bucket_of(int64_t duration)
{
    int64_t shift = max_i64(63 - __builtin_clzll((uint64_t)duration | 1) - OCTAVE_BITS, 0);
    return (size_t)min_i64(shift * PER_OCTAVE + (duration >> shift), HISTOGRAM_BUCKETS - 1);
}

static int64_t middle_of(int64_t bucket)
{
    int64_t shift = max_i64(bucket / PER_OCTAVE - 1, 0);
    return ((bucket - shift * PER_OCTAVE) << shift) + (INT64_C(1) << shift) / 2;
}

static void widen(struct histogram *histogram, int64_t low, int64_t high)
{
    histogram->least = histogram->count ? min_i64(histogram->least, low) : low;
    histogram->greatest = max_i64(histogram->greatest, high);
}

void histogram_add(struct histogram *histogram, int64_t duration)
{
    duration = max_i64(duration, 0);
    widen(histogram, duration, duration);
    histogram->count++;
    histogram->sum += (double)duration;
    histogram->buckets[bucket_of(duration)]++;
}

void histogram_join(struct histogram *into, const struct histogram *other)
{
    if (other->count == 0)
        return;
    widen(into, other->least, other->greatest);
    into->count += other->count;
    into->sum += other->sum;
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        into->buckets[bucket] += other->buckets[bucket];
}

static double at_rank(const struct histogram *histogram, int64_t rank)
{
    if (rank == 0 || rank >= histogram->count - 1)
        return in_seconds(rank == 0 ? histogram->least : histogram->greatest);
    int64_t bucket = 0;
    while (bucket + 1 < HISTOGRAM_BUCKETS && (rank -= histogram->buckets[bucket]) >= 0)
        bucket++;
    return in_seconds(min_i64(max_i64(middle_of(bucket), histogram->least), histogram->greatest));
}

double histogram_quantile(const struct histogram *histogram, double fraction)
{
    double position = fraction * (double)max_i64(histogram->count - 1, 0);
    int64_t rank = (int64_t)position;
    double below = at_rank(histogram, rank);
    return below + (position - (double)rank) * (at_rank(histogram, rank + 1) - below);
}

double histogram_mean(const struct histogram *histogram)
{
    return ratio(histogram->sum / SECOND, (double)histogram->count);
}
