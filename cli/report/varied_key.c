#include "cli/report/varied_key.h"

#include <stdlib.h>

#include "base/metrics/summary.h"

size_t varied_key_count(const struct varied_key *key)
{
    return json_array_size(key->values);
}

const json_t *varied_key_value(const struct varied_key *key, const json_t *point)
{
    return json_object_get(json_object_get(point, "set"), key->name);
}

size_t varied_key_index(const struct varied_key *key, const json_t *point)
{
    const json_t *value = varied_key_value(key, point);
    size_t count = varied_key_count(key);
    for (size_t index = 0; index < count; index++)
        if (json_equal(json_array_get(key->values, index), value))
            return index;
    return count;
}

double varied_value_number(const json_t *value)
{
    if (json_is_string(value))
        return strtod(json_string_value(value), NULL);
    return json_number_value(value);
}

const char *varied_value_unit(const json_t *value)
{
    if (!json_is_string(value))
        return "";

    char *after_number;
    (void)strtod(json_string_value(value), &after_number);
    return after_number;
}

// Where a new value belongs: at the end, or for an ordered key before all the greater values.
static size_t insertion_index(const struct varied_key *key, const json_t *value)
{
    size_t index = varied_key_count(key);
    if (!key->is_ordered)
        return index;

    double number = varied_value_number(value);
    while (index > 0 && varied_value_number(json_array_get(key->values, index - 1)) > number)
        index--;
    return index;
}

struct varied_key varied_key_of(const json_t *summary, const char *name)
{
    struct varied_key key = {
        .name = name,
        .is_ordered = key_is_ordered(summary, name),
        .values = json_array(),
    };

    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(summary, "points"), index, point) {
        bool is_known = varied_key_index(&key, point) < varied_key_count(&key);
        if (is_known)
            continue;
        const json_t *value = varied_key_value(&key, point);
        json_array_insert_new(key.values, insertion_index(&key, value), json_deep_copy(value));
    }
    return key;
}

void varied_key_free(struct varied_key *key)
{
    json_decref(key->values);
}
