#include "sim/average.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "sim/interval.h"

static bool is_empty_group(const json_t *tree)
{
    const json_t *jobs = json_object_get(tree, "jobs");
    return json_is_number(jobs) && json_number_value(jobs) == 0;
}

// What the trees have under `key`, where it means something.
static size_t collect(json_t *const *trees, size_t count, const char *key, json_t **children)
{
    size_t found = 0;
    bool any_has_jobs = false;
    for (size_t index = 0; index < count; index++) {
        json_t *child = json_object_get(trees[index], key);
        if (!child || (is_empty_group(trees[index]) && strcmp(key, "jobs") != 0))
            continue;
        children[found++] = child;
        any_has_jobs |= !is_empty_group(child);
    }
    return any_has_jobs ? found : 0;
}

static void add_number(json_t *means, json_t *bounds, const char *key, json_t *const *numbers,
                       size_t count)
{
    double *values = memory_resize(NULL, count, sizeof *values);
    for (size_t index = 0; index < count; index++)
        values[index] = json_number_value(numbers[index]);
    struct interval interval = interval_of(values, count);
    free(values);
    json_put_number(means, key, interval.mean);
    // No figure can be negative.
    if (bounds && count > 1)
        json_put(bounds, key,
                 json_pack("[oo]", json_of_number(fmax(interval.mean - interval.half_width, 0)),
                           json_of_number(interval.mean + interval.half_width)));
}

static void add_means(json_t *means, json_t *bounds, json_t *const *trees, size_t count)
{
    json_t **children = memory_resize(NULL, count, sizeof(json_t *));
    const char *key;
    json_t *first;
    json_object_foreach (trees[0], key, first) {
        size_t found = collect(trees, count, key, children);
        if (found == 0)
            continue;
        if (json_is_number(first))
            add_number(means, bounds, key, children, found);
        else if (json_is_object(first))
            add_means(json_put(means, key, json_object()),
                      bounds ? json_put(bounds, key, json_object()) : NULL, children, found);
        else
            json_put(means, key, json_deep_copy(first));
    }
    free(children);
}

void average_into(json_t *summary, json_t *const *runs, size_t count)
{
    json_t *bounds = count > 1 ? json_object() : NULL;
    add_means(summary, bounds, runs, count);
    if (bounds)
        json_put(summary, "ci95", bounds);
}
