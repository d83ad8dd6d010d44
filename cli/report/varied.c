#include "cli/report/varied.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/metrics/summary.h"

const json_t *varied_value(const struct varied *varied, const json_t *point)
{
    return json_object_get(json_object_get(point, "set"), varied->key);
}

size_t varied_index(const struct varied *varied, const json_t *point)
{
    size_t index = 0;
    while (index < json_array_size(varied->values) &&
           !json_equal(json_array_get(varied->values, index), varied_value(varied, point)))
        index++;
    return index;
}

double varied_number(const json_t *value, const char **unit)
{
    char *rest = "";
    double number =
        json_is_string(value) ? strtod(json_string_value(value), &rest) : json_number_value(value);
    if (unit)
        *unit = rest;
    return number;
}

struct varied varied_of(const json_t *summary, const char *key)
{
    struct varied varied = {key, key_is_ordered(summary, key), json_array()};
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(summary, "points"), index, item) {
        const json_t *value = varied_value(&varied, item);
        size_t place = json_array_size(varied.values);
        if (varied_index(&varied, item) < place)
            continue;
        while (varied.is_ordered && place > 0 &&
               varied_number(json_array_get(varied.values, place - 1), NULL) >
                   varied_number(value, NULL))
            place--;
        json_array_insert_new(varied.values, place, json_deep_copy(value));
    }
    return varied;
}

void varied_free(struct varied *varied)
{
    json_decref(varied->values);
}

const char *capitalised(struct arena *arena, const char *words)
{
    char *copy = arena_text(arena, words);
    copy[0] = (char)toupper((unsigned char)copy[0]);
    return copy;
}
