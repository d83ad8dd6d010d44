// Splits a job's totals into a bundle for each node, as nearly equal as the nodes allow.
//
// First it picks the nodes: those with the most of one amount, improved by swapping one node at a
// time while that lessens what they lack. Then it fills them to a common level of each amount. If
// they cannot hold the totals, it starts again from the nodes with the most of the next amount.
#include <math.h>

#include "base/util/bytes.h"
#include "base/util/format.h"
#include "workloads/requests/bundles.h"
#include "workloads/requests/foreign_names.h"
#include "workloads/requests/split_state.h"

// A smaller gain than this may be a rounding error, and swapping for it could go round in circles.
#define MIN_SWAP_GAIN 1e-12

enum { MAX_SWAPS_PER_NODE = 2 };

struct node_bundle {
    const struct node_group *group;
    int64_t amounts[SPLIT_AMOUNTS];
};

// Picks the nodes that have the most of one amount. False if there are too few nodes.
static bool pick_largest(struct split *split, enum split_amount amount)
{
    for (size_t index = 0; index < split->group_count; index++)
        split->groups[index].sort_key = split->groups[index].size[amount];
    split_sort_groups(split);

    int64_t left = split->recorded_nodes;
    for (size_t index = 0; index < split->group_count; index++) {
        struct node_group *group = &split->groups[index];
        group->picked = min_i64(group->count, left);
        left -= group->picked;
    }
    return left == 0;
}

// How much of the job's total one node of the group could hold.
static int64_t usable_size(const struct split *split, const struct node_group *group,
                           enum split_amount amount)
{
    return min_i64(group->size[amount], split->totals[amount]);
}

// A picked node that gives way to one that is not.
struct swap {
    struct node_group *out;
    struct node_group *in;
};

// The fractions of the totals that the picked nodes would lack after the swap, added up. `held` is
// what they can hold before it.
static double shortfall_after(const struct split *split, const double *held, struct swap swap)
{
    double sum = 0;
    for (enum split_amount amount = 0; amount < SPLIT_AMOUNTS; amount++) {
        double total = (double)split->totals[amount];
        int64_t gain = usable_size(split, swap.in, amount) - usable_size(split, swap.out, amount);
        sum += ratio(fmax(total - held[amount] - (double)gain, 0), total);
    }
    return sum;
}

// The swap that lessens the shortfall most; zeroed if none does.
static struct swap find_best_swap(const struct split *split)
{
    struct node_group *groups = split->groups;
    double held[SPLIT_AMOUNTS] = {0};
    for (size_t index = 0; index < split->group_count; index++)
        for (enum split_amount amount = 0; amount < SPLIT_AMOUNTS; amount++)
            held[amount] +=
                (double)groups[index].picked * (double)usable_size(split, &groups[index], amount);

    struct swap no_change = {.out = groups, .in = groups};
    double lowest = shortfall_after(split, held, no_change) - MIN_SWAP_GAIN;
    struct swap best = {0};
    for (size_t out = 0; out < split->group_count; out++) {
        if (groups[out].picked == 0)
            continue;

        for (size_t in = 0; in < split->group_count; in++) {
            if (groups[in].picked == groups[in].count)
                continue;
            struct swap swap = {.out = &groups[out], .in = &groups[in]};
            double shortfall = shortfall_after(split, held, swap);
            if (shortfall < lowest) {
                lowest = shortfall;
                best = swap;
            }
        }
    }
    return best;
}

static void improve_picks(struct split *split)
{
    for (int64_t swaps = 0; swaps < MAX_SWAPS_PER_NODE * split->recorded_nodes; swaps++) {
        struct swap swap = find_best_swap(split);
        if (!swap.out)
            return;
        swap.out->picked--;
        swap.in->picked++;
    }
}

// Bundles have whole GPUs, whole CPUs and whole mebibytes.
static int64_t unit_of(enum split_amount amount)
{
    return amount == SPLIT_MEMORY ? MIB : WHOLE;
}

// The units that the picked nodes hold if each gets `level`, or else all that it has.
static wide_int units_at_level(const struct split *split, enum split_amount amount, int64_t level)
{
    wide_int sum = 0;
    for (size_t index = 0; index < split->group_count; index++) {
        const struct node_group *group = &split->groups[index];
        sum += (wide_int)group->picked * min_i64(group->size[amount] / unit_of(amount), level);
    }
    return sum;
}

// The highest level at which the picked nodes hold no more than `total` units, by bisection.
static int64_t highest_level(const struct split *split, enum split_amount amount, int64_t total)
{
    int64_t low = 0;
    int64_t high = total;
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        if (units_at_level(split, amount, middle) <= total)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

// Fills each bundle to the same level of one amount, or with all that its node has, and deals out
// what is left one unit at a time. False if the nodes cannot hold the total.
static bool distribute(const struct split *split, enum split_amount amount,
                       struct node_bundle *bundles)
{
    int64_t unit = unit_of(amount);
    int64_t total = split->totals[amount] / unit;
    int64_t level = highest_level(split, amount, total);
    int64_t left = total - (int64_t)units_at_level(split, amount, level);

    for (int64_t index = 0; index < split->recorded_nodes; index++) {
        int64_t size = bundles[index].group->size[amount] / unit;
        int64_t units = min_i64(size, level);
        if (left > 0 && size > level) {
            units++;
            left--;
        }
        bundles[index].amounts[amount] = units * unit;
    }

    if (amount == SPLIT_MEMORY)
        return left <= total / MEMORY_ROUNDING;
    return left == 0;
}

// Makes a bundle for each picked node. False if those cannot hold the totals.
static bool fill_bundles(const struct split *split, struct node_bundle *bundles)
{
    size_t count = 0;
    for (size_t index = 0; index < split->group_count; index++) {
        for (int64_t node = 0; node < split->groups[index].picked; node++) {
            bundles[count].group = &split->groups[index];
            count++;
        }
    }

    for (enum split_amount amount = 0; amount < SPLIT_AMOUNTS; amount++)
        if (!distribute(split, amount, bundles))
            return false;
    return true;
}

static void append_bundle(byte_array *yaml, const struct node_bundle *bundle,
                          const struct resource *customs)
{
    struct phrase sizes = phrase_of(
        "{CPU: %lld, GPU: %lld, memory: %lld", (long long)(bundle->amounts[SPLIT_CPUS] / WHOLE),
        (long long)(bundle->amounts[SPLIT_GPUS] / WHOLE), (long long)bundle->amounts[SPLIT_MEMORY]);
    bytes_put(yaml, sizes.text);

    for (const struct resource *custom = customs; custom && custom->name; custom++) {
        bytes_put(yaml, ", \"");
        bytes_put(yaml, custom->name);
        bytes_put(yaml, "\": ");
        bytes_put(yaml, exact_amount(custom->amount).text);
    }
    bytes_put(yaml, "}");
}

// The value of the field `bundles`, in the builder's scratch space.
static const char *bundles_yaml(struct request_builder *builder, const struct job_spec *spec,
                                const struct node_bundle *bundles, int64_t count)
{
    const struct resource *customs = NULL;
    if (job_spec_has(spec, FIELD_RESOURCES))
        customs = foreign_divide_resources(builder, spec->values[FIELD_RESOURCES].resources, count);

    byte_array yaml = {0};
    bytes_put(&yaml, "[");
    for (int64_t index = 0; index < count; index++) {
        if (index > 0)
            bytes_put(&yaml, ", ");
        append_bundle(&yaml, &bundles[index], customs);
    }
    bytes_put(&yaml, "]");

    const char *copy = arena_copy(&builder->scratch, yaml.items, yaml.count);
    array_free(&yaml);
    return copy;
}

static void apply_bundles(struct request_builder *builder, const struct node_bundle *bundles,
                          int64_t count, struct job_spec *spec)
{
    job_spec_set_text(spec, FIELD_BUNDLES, bundles_yaml(builder, spec, bundles, count));
    job_spec_set_text(spec, FIELD_STRATEGY, STRATEGY_NAMES[STRATEGY_STRICT_SPREAD]);
    spec->given &= ~field_set_with_flags(spec->given, FIELD_IS_SIZE);
    job_spec_unset(spec, FIELD_RESOURCES);

    uint32_t *pools = arena_zeroed(&builder->scratch, (size_t)count, sizeof *pools);
    for (int64_t index = 0; index < count; index++)
        pools[index] = bundles[index].group->pool;
    builder->bundle_pools = pools;
}

static bool can_be_bundles(const struct split *split)
{
    int64_t nodes = split->recorded_nodes;
    if (nodes < 2 || nodes > MAX_BUNDLES || split->totals[SPLIT_GPUS] % WHOLE != 0)
        return false;

    // No bundle may be empty.
    return split->totals[SPLIT_CPUS] >= nodes * WHOLE || split->totals[SPLIT_MEMORY] >= nodes * MIB;
}

bool split_unequally(struct request_builder *builder, struct split *split, struct job_spec *spec)
{
    if (!can_be_bundles(split))
        return false;

    int64_t nodes = split->recorded_nodes;
    struct node_bundle *bundles = arena_zeroed(&builder->scratch, (size_t)nodes, sizeof *bundles);
    for (enum split_amount amount = split->leading; amount < SPLIT_AMOUNTS; amount++) {
        if (!pick_largest(split, amount))
            return false;

        improve_picks(split);
        if (fill_bundles(split, bundles)) {
            apply_bundles(builder, bundles, nodes, spec);
            return true;
        }
    }
    return false;
}
