// Quantiles come from quickselect, which leaves all larger values after the one that it selects. So
// each further quantile is selected only among the values from the previous one on.
//
// It takes linear time, but on an order that is built to defeat its choice of pivot. GSL's is not
// used, because the branches in its partition are mispredicted for every other value.
#include "base/metrics/stats.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/util/numbers.h"

// Moves the values that are below the bound to the front, and returns their number.
static size_t move_below(double *values, size_t count, double bound)
{
    size_t moved = 0;
    for (size_t index = 0; index < count; index++) {
        double value = values[index];
        values[index] = values[moved];
        values[moved] = value;
        moved += value < bound;
    }
    return moved;
}

// The value that would be at `rank` if they were sorted. They must be finite.
static double select_rank(double *values, size_t count, size_t rank)
{
    while (count > 1) {
        double pivot = values[mix64(count) % count];
        size_t below = move_below(values, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }

        size_t equal = move_below(values + below, count - below, nextafter(pivot, INFINITY));
        if (rank < below + equal)
            return pivot;
        values += below + equal;
        count -= below + equal;
        rank -= below + equal;
    }
    return values[0];
}

struct selection {
    double *values;
    size_t count;
    size_t skipped; // so many values at the front are known to be the smallest
};

// The fraction must be at least that of the previous call.
static double next_quantile(struct selection *selection, double fraction)
{
    double position = fraction * (double)(selection->count - 1);
    size_t rank = (size_t)position;
    size_t skipped = selection->skipped;
    double below =
        select_rank(selection->values + skipped, selection->count - skipped, rank - skipped);
    selection->skipped = rank;

    size_t larger_count = selection->count - (rank + 1);
    if (larger_count == 0)
        return below;

    double above = gsl_stats_min(selection->values + rank + 1, 1, larger_count);
    return below + (position - (double)rank) * (above - below);
}

static double sum_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t index = 0; index < count; index++)
        sum += values[index];
    return sum;
}

static struct stats stats_with_sum(double *values, size_t count, double sum)
{
    if (count == 0)
        return (struct stats){0};

    struct selection selection = {.values = values, .count = count};
    struct stats stats = {.mean = sum / (double)count};
    stats.p50 = next_quantile(&selection, 0.5);
    stats.p95 = next_quantile(&selection, 0.95);
    stats.p99 = next_quantile(&selection, 0.99);
    stats.max = next_quantile(&selection, 1);
    return stats;
}

struct stats stats_of(double *values, size_t count)
{
    return stats_with_sum(values, count, sum_of(values, count));
}

void stats_of_groups(double *values, const size_t *bounds, size_t group_count, struct stats *each,
                     struct stats *all)
{
    double total = 0;
    for (size_t group = 0; group < group_count; group++) {
        double *members = values + bounds[group];
        size_t count = bounds[group + 1] - bounds[group];
        double sum = sum_of(members, count);
        each[group] = stats_with_sum(members, count, sum);
        total += sum;
    }
    if (!all)
        return;

    // Often one group has all the values, and then the work is done already.
    size_t count = bounds[group_count] - bounds[0];
    for (size_t group = 0; group < group_count; group++) {
        if (bounds[group + 1] - bounds[group] == count) {
            *all = each[group];
            return;
        }
    }

    *all = stats_with_sum(values + bounds[0], count, total);
}
