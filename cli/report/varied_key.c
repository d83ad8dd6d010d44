#include "cli/report/varied_key.h"

#include <math.h>
#include <stdlib.h>

#include "base/metrics/summary.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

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

double varied_key_position(const struct varied_key *key, const json_t *point)
{
    if (key->is_ordered)
        return varied_value_number(varied_key_value(key, point));
    return (double)varied_key_index(key, point);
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

static void set_axis_of_names(struct plot *plot, const struct varied_key *key, struct arena *arena)
{
    size_t count = varied_key_count(key);
    const char **names = arena_zeroed(arena, count, sizeof *names);
    for (size_t index = 0; index < count; index++)
        names[index] = plain_value_words(arena, json_array_get(key->values, index));

    plot_add_name_ticks(plot, names, count);
    fprintf(plot->settings, "set xrange [-0.5:%zu.5]\n", count - 1);
    plot_set_axis_label(plot, 'x', key_words(arena, key->name));
}

static bool has_only_whole_values(const struct varied_key *key)
{
    for (size_t index = 0; index < varied_key_count(key); index++)
        if (fmod(varied_value_number(json_array_get(key->values, index)), 1) != 0)
            return false;
    return true;
}

static void set_axis_of_numbers(struct plot *plot, const struct varied_key *key,
                                struct arena *arena)
{
    const json_t *first = json_array_get(key->values, 0);
    const json_t *last = json_array_get(key->values, varied_key_count(key) - 1);
    double low = varied_value_number(first);
    double high = varied_value_number(last);
    double margin = high > low ? (high - low) / 40 : 0.5;

    struct scale scale = {
        .unit = FIGURE_NUMBER,
        .low = low - margin,
        .high = high + margin,
        .is_whole = has_only_whole_values(key),
        .suffix = varied_value_unit(first),
    };
    scale_set(plot, 'x', scale, key_words(arena, key->name));
}

void varied_key_set_axis(struct plot *plot, const struct varied_key *key, struct arena *arena)
{
    plot_set_number(plot, "ordered", key->is_ordered);
    if (key->is_ordered)
        set_axis_of_numbers(plot, key, arena);
    else
        set_axis_of_names(plot, key, arena);
}

const char *other_varied_key(const json_t *summary)
{
    const json_t *vary = json_object_get(summary, "vary");
    const char *first = json_text(json_array_get(vary, 0), "key");
    if (!text_is(summary, "along", first))
        return first;
    return json_text(json_array_get(vary, 1), "key");
}

void varied_key_free(struct varied_key *key)
{
    json_decref(key->values);
}
