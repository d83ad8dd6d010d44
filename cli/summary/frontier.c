#include "cli/summary/frontier.h"

#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

static bool list_has(const json_t *list, const json_t *item)
{
    for (size_t index = 0; index < json_array_size(list); index++)
        if (json_equal(json_array_get(list, index), item))
            return true;
    return false;
}

// Whether `set` has all the nodes of `other` and more, and is otherwise the same.
static bool only_adds_nodes(const json_t *set, const json_t *other)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)set, key, value) {
        const json_t *other_value = json_object_get(other, key);
        if (json_equal(value, other_value))
            continue;

        bool are_counts = key_counts_nodes(key) && json_is_number(other_value);
        if (!are_counts || json_number_value(value) < json_number_value(other_value))
            return false;
    }
    return !json_equal(set, other);
}

static bool is_on_frontier(const json_t *plan, const json_t *set)
{
    if (json_equal(set, json_object_get(plan, "best")))
        return true;

    // Owned nodes that save rent are no mere addition.
    if (point_scales(study_point_with(plan, set)))
        return true;

    const json_t *candidates = json_object_get(plan, "candidates");
    for (size_t index = 0; index < json_array_size(candidates); index++)
        if (only_adds_nodes(set, json_array_get(candidates, index)))
            return false;
    return true;
}

// The values of the keys that are not searched. The caller owns the object.
static json_t *combination_of(const json_t *plan, const json_t *set)
{
    json_t *combination = json_deep_copy(set);
    json_object_del(combination, json_text(plan, "along"));
    return combination;
}

json_t *plan_frontier(const json_t *plan)
{
    json_t *frontier = json_array();
    size_t index;
    const json_t *set;
    json_array_foreach (json_object_get(plan, "candidates"), index, set) {
        const json_t *point = study_point_with(plan, set);
        if (point && is_on_frontier(plan, set))
            json_array_append(frontier, (json_t *)point);
    }
    return frontier;
}

static const json_t *main_set(const json_t *plan)
{
    if (json_is_object(json_object_get(plan, "best")))
        return json_object_get(plan, "best");
    if (json_is_object(json_find(plan, "no_answer.top")))
        return json_find(plan, "no_answer.top");
    return json_object_get(json_array_get(json_object_get(plan, "points"), 0), "set");
}

json_t *plan_main_line(const json_t *plan)
{
    json_t *wanted = combination_of(plan, main_set(plan));
    json_t *line = json_array();
    size_t index;
    json_t *point;
    json_array_foreach (json_object_get(plan, "points"), index, point) {
        json_t *combination = combination_of(plan, json_object_get(point, "set"));
        if (json_equal(combination, wanted))
            json_array_append(line, point);
        json_decref(combination);
    }
    json_decref(wanted);
    return line;
}

json_t *plan_hopeless_combinations(const json_t *plan)
{
    json_t *seen = json_array();
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(plan, "candidates"), index, item)
        json_array_append_new(seen, combination_of(plan, item));

    json_t *hopeless = json_array();
    json_array_foreach (json_object_get(plan, "points"), index, item) {
        json_t *combination = combination_of(plan, json_object_get(item, "set"));
        if (!list_has(seen, combination)) {
            json_array_append(seen, combination);
            json_array_append(hopeless, combination);
        }
        json_decref(combination);
    }
    json_decref(seen);
    return hopeless;
}
