#include "base/metrics/average.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/metrics/interval.h"
#include "base/util/memory.h"

static bool is_empty_group(const json_t *tree)
{
    const json_t *jobs = json_object_get(tree, "jobs");
    return json_is_number(jobs) && json_number_value(jobs) == 0;
}

// A list of what the trees have under `key`, where it means something.
static json_t *collect(const json_t *trees, const char *key)
{
    json_t *children = json_array();
    bool any_has_jobs = false;
    size_t index;
    const json_t *tree;
    json_array_foreach (trees, index, tree) {
        json_t *child = json_object_get(tree, key);
        if (!child || (is_empty_group(tree) && strcmp(key, "jobs") != 0))
            continue;
        json_array_append(children, child);
        any_has_jobs |= !is_empty_group(child);
    }
    if (!any_has_jobs)
        json_array_clear(children);
    return children;
}

static void add_number(json_t *means, json_t *bounds, const char *key, const json_t *numbers)
{
    size_t count = json_array_size(numbers);
    double *values = memory_resize(NULL, count, sizeof *values);
    for (size_t index = 0; index < count; index++)
        values[index] = json_number_value(json_array_get(numbers, index));
    struct interval interval = interval_of(values, count);
    free(values);
    json_put_number(means, key, interval.mean);
    // Only what is saved or added can be negative.
    double lowest = strstr(key, "_saved") || strstr(key, "_added") ? -INFINITY : 0;
    if (bounds && count > 1)
        json_put(bounds, key,
                 json_pack("[oo]",
                           json_of_number(fmax(interval.mean - interval.half_width, lowest)),
                           json_of_number(interval.mean + interval.half_width)));
}

static void add_means(json_t *means, json_t *bounds, const json_t *trees)
{
    size_t fullest = 0;
    while (fullest + 1 < json_array_size(trees) && is_empty_group(json_array_get(trees, fullest)))
        fullest++;
    const char *key;
    json_t *first;
    json_object_foreach (json_array_get(trees, fullest), key, first) {
        json_t *children = collect(trees, key);
        if (json_is_number(first))
            add_number(means, bounds, key, children);
        else if (!json_is_object(first))
            json_put(means, key, json_deep_copy(first));
        else if (json_array_size(children) > 0)
            add_means(json_put(means, key, json_object()),
                      bounds ? json_put(bounds, key, json_object()) : NULL, children);
        json_decref(children);
    }
}

void average_into(json_t *summary, const json_t *runs)
{
    json_t *bounds = json_array_size(runs) > 1 ? json_object() : NULL;
    add_means(summary, bounds, runs);
    if (bounds)
        json_put(summary, "ci95", bounds);
}
