// Selecting from a whole sample mispredicts a branch for every other value. So values are first
// counted into buckets by their leading bits, and only the buckets with a wanted rank are searched.
#include "sim/stats.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/numbers.h"

enum {
    QUANTILES = 3,
    RANKS = 2 * QUANTILES, // each quantile's two neighbours
    BUCKETS_PER_OCTAVE = 16,
    BUCKETS = 64 * BUCKETS_PER_OCTAVE,
    FIRST_OCTAVE = 1023 - 21, // just below a microsecond, with the bias of a double's exponent
};

static const double FRACTIONS[QUANTILES] = {0.5, 0.95, 0.99};

struct buckets {
    uint32_t counts[BUCKETS];
    uint32_t cursors[BUCKETS]; // where the bucket's next value goes in `kept`
    uint8_t is_kept[BUCKETS];
    double *kept;
};

// The bits of a double that is not negative are in the same order as its value.
static size_t bucket_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t bucket = (bits >> 48) - (int64_t)FIRST_OCTAVE * BUCKETS_PER_OCTAVE;
    return (size_t)least(most(bucket, 0), BUCKETS - 1);
}

// Returns the rank's bucket, and makes the rank count from the start of that.
static size_t locate(const struct buckets *buckets, size_t *rank)
{
    size_t bucket = 0;
    while (*rank >= buckets->counts[bucket])
        *rank -= buckets->counts[bucket++];
    return bucket;
}

static void gather(struct buckets *buckets, const double *values, size_t count)
{
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        buckets->cursors[bucket] = total;
        total += buckets->is_kept[bucket] ? buckets->counts[bucket] : 0;
    }
    buckets->kept = memory_resize(NULL, total, sizeof *buckets->kept);
    for (size_t index = 0; index < count; index++) {
        size_t bucket = bucket_of(values[index]);
        if (buckets->is_kept[bucket])
            buckets->kept[buckets->cursors[bucket]++] = values[index];
    }
}

static double select_in(double *values, size_t count, size_t rank)
{
    // Often a bucket holds nothing but one value: the wait of 0.
    if (memcmp(values, values + 1, (count - 1) * sizeof *values) == 0) // NOLINT: bits will do
        return values[0];
    return gsl_stats_select(values, 1, count, rank);
}

// The value of the given rank, where `before` is that of the rank below.
static double successor_in(const double *values, size_t count, size_t rank, double before)
{
    size_t up_to = 0;
    double above = INFINITY;
    for (size_t index = 0; index < count; index++) {
        up_to += values[index] <= before;
        double candidate = values[index] > before ? values[index] : INFINITY;
        above = candidate < above ? candidate : above;
    }
    return up_to > rank ? before : above;
}

static void select_ranks(struct buckets *buckets, const double *values, size_t count,
                         size_t ranks[RANKS], double found[RANKS])
{
    size_t homes[RANKS];
    for (size_t index = 0; index < RANKS; index++) {
        homes[index] = locate(buckets, &ranks[index]);
        buckets->is_kept[homes[index]] = 1;
    }
    gather(buckets, values, count);
    for (size_t index = 0; index < RANKS; index++) {
        size_t size = buckets->counts[homes[index]];
        double *kept = buckets->kept + buckets->cursors[homes[index]] - size;
        found[index] = index % 2 ? successor_in(kept, size, ranks[index], found[index - 1])
                                 : select_in(kept, size, ranks[index]);
    }
    free(buckets->kept);
}

struct stats stats_of(const double *values, size_t count)
{
    if (count == 0)
        return (struct stats){0};
    struct buckets buckets = {0};
    double sum = 0;
    double max = 0;
    for (size_t index = 0; index < count; index++) {
        buckets.counts[bucket_of(values[index])]++;
        sum += values[index];
        max = values[index] > max ? values[index] : max;
    }
    size_t ranks[RANKS];
    double weights[QUANTILES];
    for (size_t index = 0; index < QUANTILES; index++) {
        double position = FRACTIONS[index] * (double)(count - 1);
        ranks[2 * index] = (size_t)position;
        ranks[2 * index + 1] = (size_t)position + (count > 1);
        weights[index] = position - (double)ranks[2 * index];
    }
    double found[RANKS];
    select_ranks(&buckets, values, count, ranks, found);
    double quantiles[QUANTILES];
    for (size_t index = 0; index < QUANTILES; index++)
        quantiles[index] =
            found[2 * index] + weights[index] * (found[2 * index + 1] - found[2 * index]);
    return (struct stats){sum / (double)count, quantiles[0], quantiles[1], quantiles[2], max};
}
