// Selecting from a whole sample mispredicts a branch for every other value. So values are first
// counted into buckets by their leading bits, and only the buckets with a wanted rank are searched.
// An even bucket is for one round value, such as the common wait of 0 or slowdown of 1, and needs
// no search. An odd one is for all between its neighbours.
#include "base/metrics/stats.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"

enum {
    QUANTILES = 3,
    RANKS = 2 * QUANTILES, // each quantile's two neighbours
    LEADING_BITS = 4,      // of a double's fraction, which are all that a round value has
    OTHER_BITS = 52 - LEADING_BITS,
    BUCKETS = 2 * 64 << LEADING_BITS,
    FIRST_ROUND = (1023 - 21) << LEADING_BITS, // just below a microsecond; 1023 is a double's bias
};

static const double FRACTIONS[QUANTILES] = {0.5, 0.95, 0.99};

struct census {
    uint32_t counts[BUCKETS];
    double sum, max;
};

// A rank that is wanted, counted from the start of its bucket.
struct target {
    size_t bucket, rank;
    double *values; // of the bucket, if it is odd
};

// The bits of a double that is not negative are in the same order as its value.
static int64_t bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double from_bits(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static size_t bucket_of(double value)
{
    int64_t bits = bits_of(value);
    int64_t bucket = (bits >> OTHER_BITS) + ((bits - 1) >> OTHER_BITS) + 1;
    return (size_t)min_i64(max_i64(bucket - INT64_C(2) * FIRST_ROUND, bits != 0), BUCKETS - 1);
}

static double round_value_of(size_t bucket)
{
    return bucket ? from_bits((int64_t)(FIRST_ROUND + bucket / 2) << OTHER_BITS) : 0;
}

static void take_census(struct census *census, const double *values, size_t count)
{
    memset(census->counts, 0, sizeof census->counts);
    double sum = 0;
    int64_t max = 0;
    for (size_t index = 0; index < count; index++) {
        census->counts[bucket_of(values[index])]++;
        sum += values[index];
        max = max_i64(max, bits_of(values[index]));
    }
    census->sum = sum;
    census->max = from_bits(max);
}

static double position_of(size_t quantile, size_t count)
{
    return FRACTIONS[quantile] * (double)(count - 1);
}

static void locate(const struct census *census, size_t count, struct target targets[RANKS])
{
    size_t bucket = 0;
    size_t before = 0;
    for (size_t index = 0; index < RANKS; index++) {
        size_t rank = (size_t)position_of(index / 2, count) + (index % 2 && count > 1);
        // In a small sample, a quantile's first rank may lie below the last one's second.
        while (rank < before)
            before -= census->counts[--bucket];
        while (rank >= before + census->counts[bucket])
            before += census->counts[bucket++];
        targets[index] = (struct target){bucket, rank - before, NULL};
    }
}

// Gives the targets their values, and returns the block that holds them.
static double *gather(const struct census *census, const double *values, size_t count,
                      struct target targets[RANKS])
{
    uint8_t owners[BUCKETS] = {0}; // one more than the index of the bucket's first target
    size_t cursors[RANKS + 1];
    size_t total = 0;
    for (size_t index = 0; index < RANKS; index++) {
        size_t bucket = targets[index].bucket;
        if (bucket % 2 && !owners[bucket]) {
            owners[bucket] = (uint8_t)(index + 1);
            cursors[index + 1] = total;
            total += census->counts[bucket];
        }
    }
    double *kept = memory_resize(NULL, total, sizeof *kept);
    for (struct target *target = targets; target < targets + RANKS; target++)
        if (owners[target->bucket])
            target->values = kept + cursors[owners[target->bucket]];
    for (size_t index = 0; total > 0 && index < count; index++) {
        size_t owner = owners[bucket_of(values[index])];
        if (owner)
            kept[cursors[owner]++] = values[index];
    }
    return kept;
}

static double select_in(double *values, size_t count, size_t rank)
{
    // Jobs that are alike may fill a bucket with one value.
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

static struct stats conclude(const struct census *census, const double *values, size_t count)
{
    if (count == 0)
        return (struct stats){0};
    struct target targets[RANKS];
    locate(census, count, targets);
    double *kept = gather(census, values, count, targets);
    double found[RANKS];
    for (size_t index = 0; index < RANKS; index++) {
        struct target target = targets[index];
        size_t size = census->counts[target.bucket];
        found[index] = !target.values ? round_value_of(target.bucket)
                       : index % 2
                           ? successor_in(target.values, size, target.rank, found[index - 1])
                           : select_in(target.values, size, target.rank);
    }
    free(kept);
    double quantiles[QUANTILES];
    for (size_t index = 0; index < QUANTILES; index++) {
        double weight = position_of(index, count) - floor(position_of(index, count));
        quantiles[index] = found[2 * index] + weight * (found[2 * index + 1] - found[2 * index]);
    }
    return (struct stats){census->sum / (double)count, quantiles[0], quantiles[1], quantiles[2],
                          census->max};
}

struct stats stats_of(const double *values, size_t count)
{
    struct census census;
    take_census(&census, values, count);
    return conclude(&census, values, count);
}

static void join(struct census *whole, const struct census *part)
{
    for (size_t bucket = 0; bucket < BUCKETS; bucket++)
        whole->counts[bucket] += part->counts[bucket];
    whole->sum += part->sum;
    whole->max = fmax(whole->max, part->max);
}

void stats_of_groups(const double *values, const size_t *bounds, size_t group_count,
                     struct stats *each, struct stats *all)
{
    struct census whole = {0};
    for (size_t group = 0; group < group_count; group++) {
        size_t count = bounds[group + 1] - bounds[group];
        each[group] = (struct stats){0};
        if (count == 0)
            continue;
        struct census part;
        take_census(&part, values + bounds[group], count);
        each[group] = conclude(&part, values + bounds[group], count);
        if (all)
            join(&whole, &part);
    }
    if (all)
        *all = conclude(&whole, values + bounds[0], bounds[group_count] - bounds[0]);
}
