// Quantiles come from a quickselect that looks for all their ranks at once, so that the first and
// longest passes serve them all.
//
// It takes linear time, but on an order that is built to defeat its choice of pivot. GSL's is not
// used, because the branches in its partition are mispredicted for every other value.
#include "base/metrics/stats.h"

#include <math.h>

#include "base/util/array.h"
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

// The median of three values from places that look random.
static double choose_pivot(const double *values, size_t count)
{
    uint64_t hash = mix64(count);
    double first = values[hash % count];
    double second = values[(hash >> 16) % count];
    double third = values[(hash >> 32) % count];

    double low = first < second ? first : second;
    double high = first < second ? second : first;
    if (third < low)
        return low;
    return third < high ? third : high;
}

// Places in a sorted list of values, in rising order.
struct ranks {
    const size_t *items;
    size_t count;
};

// Removes the ranks that are below the bound from the list, and returns those.
static struct ranks take_ranks_below(struct ranks *ranks, size_t bound)
{
    struct ranks taken = {.items = ranks->items};
    while (taken.count < ranks->count && taken.items[taken.count] < bound)
        taken.count++;

    ranks->items += taken.count;
    ranks->count -= taken.count;
    return taken;
}

// Reorders the values from `from` up to `to`, so that each rank holds what it would if they were
// sorted. They must be finite.
static void select_ranks(double *values, size_t from, size_t to, struct ranks ranks)
{
    while (ranks.count > 0 && to - from > 1) {
        double pivot = choose_pivot(values + from, to - from);
        size_t below = move_below(values + from, to - from, pivot);
        if (below > 0) {
            select_ranks(values, from, from + below, take_ranks_below(&ranks, from + below));
            from += below;
            continue;
        }

        // The pivot is the least value, which most waits often are. Its equals are in place.
        from += move_below(values + from, to - from, nextafter(pivot, INFINITY));
        take_ranks_below(&ranks, from);
    }
}

// The two values around it must be in their places.
static double quantile_at(const double *values, size_t count, double position)
{
    size_t rank = (size_t)position;
    if (rank + 1 == count)
        return values[rank];
    return values[rank] + (position - (double)rank) * (values[rank + 1] - values[rank]);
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

    double last = (double)(count - 1);
    const double positions[] = {0.5 * last, 0.95 * last, 0.99 * last, last};
    size_t ranks[2 * LENGTH(positions)];
    size_t rank_count = 0;
    for (size_t index = 0; index < LENGTH(positions); index++) {
        size_t below = (size_t)positions[index];
        for (size_t rank = below; rank <= below + 1 && rank < count; rank++) {
            if (rank_count == 0 || rank > ranks[rank_count - 1]) {
                ranks[rank_count] = rank;
                rank_count++;
            }
        }
    }
    select_ranks(values, 0, count, (struct ranks){.items = ranks, .count = rank_count});

    return (struct stats){
        .mean = sum / (double)count,
        .p50 = quantile_at(values, count, positions[0]),
        .p95 = quantile_at(values, count, positions[1]),
        .p99 = quantile_at(values, count, positions[2]),
        .max = values[count - 1],
    };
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
