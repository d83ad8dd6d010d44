// Walks the trees of all runs in step. At each level, `trees` lists the object that each run has
// there, and `means` and `intervals` are the objects being filled in.
#include "base/metrics/average.h"

#include <string.h>

#include "base/metrics/figure.h"
#include "base/metrics/interval.h"
#include "base/metrics/summary.h"
#include "base/util/memory.h"

// A new list of what the trees have under `key`. Of an empty group, only its count of jobs means
// anything. The list is empty if it would hold nothing but empty groups.
static json_t *children_under(const json_t *trees, const char *key)
{
    json_t *children = json_array();
    bool all_are_empty = true;

    size_t index;
    const json_t *tree;
    json_array_foreach (trees, index, tree) {
        json_t *child = json_object_get(tree, key);
        if (!child)
            continue;
        if (summary_group_is_empty(tree) && strcmp(key, "jobs") != 0)
            continue;

        json_array_append(children, child);
        if (!summary_group_is_empty(child))
            all_are_empty = false;
    }

    if (all_are_empty)
        json_array_clear(children);
    return children;
}

static struct interval interval_of_list(const json_t *numbers)
{
    size_t count = json_array_size(numbers);
    double *values = memory_resize(NULL, count, sizeof *values);
    for (size_t index = 0; index < count; index++)
        values[index] = json_number_value(json_array_get(numbers, index));

    struct interval interval = interval_of(values, count);
    free(values);
    return interval;
}

// A new [low, high]. It is cut at 0 unless the figure can be negative. It is never cut above,
// because readers take the half-width from the upper end.
static json_t *bounds_of(struct interval interval, const char *name)
{
    double low = interval.mean - interval.half_width;
    double high = interval.mean + interval.half_width;
    if (low < 0) {
        // The runs may have been read from the shards of another version, with unknown figures.
        const struct figure *figure = figure_find(name);
        if (figure && figure->range != FIGURE_SIGNED)
            low = 0;
    }
    return json_pack("[oo]", json_of_number(low), json_of_number(high));
}

// A new reference to an object with each key that any of the trees has, and one of its values. Runs
// can differ in their groups, as when only some draw a job of a rare account. An empty group lacks
// most keys, so those of the others set the order.
static json_t *examples_from(const json_t *trees)
{
    if (json_array_size(trees) == 1)
        return json_incref(json_array_get(trees, 0));

    json_t *examples = json_object();
    size_t index;
    json_t *tree;
    json_array_foreach (trees, index, tree)
        if (!summary_group_is_empty(tree))
            json_object_update_missing(examples, tree);
    return examples;
}

// `place` is the dotted name of this level, with a dot after it, and is empty at the top.
// `intervals` is NULL if there is only one run.
static void add_means(json_t *means, json_t *intervals, const json_t *trees, const char *place,
                      struct arena *names)
{
    json_t *examples = examples_from(trees);
    const char *key;
    json_t *example;
    json_object_foreach (examples, key, example) {
        json_t *children = children_under(trees, key);
        size_t count = json_array_size(children);

        if (json_is_number(example)) {
            struct interval interval = interval_of_list(children);
            json_put_number(means, key, interval.mean);
            if (intervals && count > 1) {
                const char *name = arena_format(names, "%s%s", place, key);
                json_put(intervals, key, bounds_of(interval, name));
            }
        } else if (!json_is_object(example)) {
            json_put(means, key, json_deep_copy(example));
        } else if (count > 0) {
            json_t *child_means = json_put(means, key, json_object());
            json_t *child_intervals = NULL;
            if (intervals)
                child_intervals = json_put(intervals, key, json_object());
            const char *child_place = arena_format(names, "%s%s.", place, key);
            add_means(child_means, child_intervals, children, child_place, names);
        }
        json_decref(children);
    }
    json_decref(examples);
}

// The name of the pool with the greatest `wait_caused`; NULL if no job waited for any.
static json_t *bottleneck_of(json_t *pools)
{
    const char *bottleneck = NULL;
    double longest = 0;
    const char *name;
    const json_t *pool;
    json_object_foreach (pools, name, pool) {
        double wait = figure_in(pool, "pools.*", "wait_caused");
        if (wait > longest) {
            bottleneck = name;
            longest = wait;
        }
    }
    return bottleneck ? json_string(bottleneck) : NULL;
}

void average_into(json_t *summary, const json_t *runs)
{
    json_t *intervals = NULL;
    if (json_array_size(runs) > 1)
        intervals = json_object();

    struct arena names = {0};
    add_means(summary, intervals, runs, "", &names);
    arena_free(&names);

    json_t *pools = json_object_get(summary, "pools");
    if (json_is_object(pools))
        json_put(summary, "bottleneck", bottleneck_of(pools));
    if (intervals)
        json_put(summary, "ci95", intervals);
}
