#include "sim/study/axis.h"

#include <string.h>

#include "base/util/decimal.h"
#include "base/util/format.h"
#include "base/util/quantity.h"
#include "base/util/units.h"
#include "sim/scenario/decision_keys.h"

enum { MAX_RANGE_VALUES = 10000000 };

// Such as 64GiB. An axis does not interpret the unit; the scenario's reader does.
struct number_with_unit {
    int64_t number; // in millionths
    const char *unit;
};

static bool read_number(const char *text, struct number_with_unit *value)
{
    struct decimal number;
    if (!decimal_scan(&text, &number) || number.negative)
        return false;

    value->number = decimal_scale(number, MILLION, ROUND_NEAREST);
    value->unit = text;

    // A value such as 1h30m is not one number in one unit.
    bool has_more_digits = strpbrk(value->unit, "0123456789") != NULL;
    return value->number < INT64_MAX && !has_more_digits;
}

// In microseconds; 0 if it is not a unit of time.
static int64_t length_of_unit(const char *unit)
{
    struct error ignored;
    int64_t length;
    if (!*unit ||
        !quantity_parse(QUANTITY_DURATION, phrase_of("1%.8s", unit).text, &length, &ignored))
        return 0;
    return length;
}

// Writes the number in the other's unit, if it is a bare 0, or if that is a shorter unit of time.
static void adopt_unit(struct number_with_unit *value, const struct number_with_unit *other)
{
    if (value->number == 0 && !*value->unit)
        value->unit = other->unit;

    int64_t length = length_of_unit(value->unit);
    int64_t other_length = length_of_unit(other->unit);
    if (other_length == 0 || length % other_length != 0)
        return;

    int64_t factor = length / other_length;
    if (factor > 1 && value->number <= INT64_MAX / factor)
        *value = (struct number_with_unit){.number = value->number * factor, .unit = other->unit};
}

// Reads FIRST..LAST[:STEP]. The text is cut up in place, and the axis borrows from it.
static bool read_range(struct axis *axis, char *text, struct error *error)
{
    char *dots = strstr(text, "..");
    *dots = '\0';
    char *step_text = dots + strlen("..");
    const char *last_text = strsep(&step_text, ":");

    struct number_with_unit first;
    struct number_with_unit last;
    struct number_with_unit step = {.number = MILLION, .unit = ""};
    if (!read_number(text, &first) || !read_number(last_text, &last) ||
        (step_text && !read_number(step_text, &step)))
        return fail(error, "a range is like 4..64, 0.5..2:0.25 or 64GiB..512GiB:64GiB");

    // As in 0..2h:10m. Only the step may be left without a unit.
    struct number_with_unit *parts[] = {&first, &last, &step};
    for (size_t part = 0; part < LENGTH(parts); part++)
        for (size_t other = 0; other < LENGTH(parts); other++)
            adopt_unit(parts[part], parts[other]);

    bool step_has_other_unit = step.unit[0] != '\0' && strcmp(first.unit, step.unit) != 0;
    if (strcmp(first.unit, last.unit) != 0 || step_has_other_unit)
        return fail(error, "write both ends of the range, and its step, in the same unit");

    int64_t span = last.number - first.number;
    if (span < 0 || step.number == 0)
        return fail(error, "a range must rise: from the lower end, by a step above 0");
    if (!step_text && span % MILLION != 0)
        return fail(error, "steps of 1 do not reach the end; give a step, as in 0.5..2:0.25");

    int64_t step_count = span / step.number;
    if (step_count >= MAX_RANGE_VALUES)
        return fail(error, "the range has over 10,000,000 values; give a larger step");

    axis->count = (size_t)step_count + 1;
    axis->is_ordered = true;
    axis->is_rising = true;
    axis->range.first = first.number;
    axis->range.step = step.number;
    axis->range.unit = first.unit;
    return true;
}

// As in YAML, a quote opens a string only at the start of a value, and not inside a word.
static bool opens_string(const char *text, size_t position)
{
    if (text[position] != '\'' && text[position] != '"')
        return false;
    return position == 0 || strchr(" ,[{", text[position - 1]);
}

// The length up to the first comma that is not within brackets or quotes.
static size_t list_item_length(const char *text)
{
    char open_quote = '\0';
    int depth = 0;
    size_t length = 0;
    for (; text[length]; length++) {
        char character = text[length];
        if (open_quote) {
            if (character == open_quote)
                open_quote = '\0';
        } else if (opens_string(text, length)) {
            open_quote = character;
        } else if (character == '{' || character == '[') {
            depth++;
        } else if (character == '}' || character == ']') {
            depth--;
        } else if (character == ',' && depth <= 0) {
            break;
        }
    }
    return length;
}

static bool are_rising_numbers(const char *const *values, size_t count)
{
    struct number_with_unit previous;
    if (!read_number(values[0], &previous))
        return false;

    for (size_t index = 1; index < count; index++) {
        struct number_with_unit value;
        if (!read_number(values[index], &value))
            return false;
        if (value.number <= previous.number || strcmp(value.unit, previous.unit) != 0)
            return false;
        previous = value;
    }
    return true;
}

static bool are_rising_durations(const char *const *values, size_t count)
{
    int64_t previous = -1;
    for (size_t index = 0; index < count; index++) {
        struct error ignored;
        int64_t duration = NEVER;
        bool is_duration = strcmp(values[index], "never") == 0 ||
                           quantity_parse(QUANTITY_DURATION, values[index], &duration, &ignored);
        if (!is_duration || duration <= previous)
            return false;
        previous = duration;
    }
    return true;
}

static bool read_list(struct axis *axis, const char *text, struct arena *arena, struct error *error)
{
    size_t max_values = strlen(text) + 1;
    const char **values = arena_zeroed(arena, max_values, sizeof *values);
    for (;;) {
        text += strspn(text, " ");
        size_t length = list_item_length(text);
        if (length == 0)
            return fail(error, "a value is missing; write a,b,c or 4..64");

        const char *value = arena_copy(arena, text, length);
        for (size_t index = 0; index < axis->count; index++) {
            if (strcmp(values[index], value) == 0)
                return fail(error, "'%.80s' is given twice", value);
        }
        values[axis->count] = value;
        axis->count++;

        if (text[length] == '\0')
            break;
        text += length + strlen(",");
    }

    axis->listed = values;
    axis->is_ordered = are_rising_numbers(values, axis->count);
    axis->is_rising = axis->is_ordered || are_rising_durations(values, axis->count);
    return true;
}

static bool read_values(struct axis *axis, char *text, struct arena *arena, struct error *error)
{
    bool is_range = is_digit(text[0]) && strstr(text, "..");
    if (is_range)
        return read_range(axis, text, error);
    return read_list(axis, text, arena, error);
}

bool axis_parse(struct axis *axis, const char *text, struct arena *arena, struct error *error)
{
    char *values = arena_text(arena, text);
    const char *key = strsep(&values, "=");
    *axis = (struct axis){.key = key, .origin.source = arena_format(arena, "--vary %s", key)};

    if (!values)
        return fail_at(error, axis->origin, "write KEY=VALUES, as in cluster.a100.nodes=4..64");
    if (strcmp(key, "replications") == 0)
        return fail_at(error, axis->origin, "every point has the same number; use --replications");
    if (!read_values(axis, values, arena, error))
        return failed_at(error, axis->origin);
    return true;
}

struct axis axis_of_options(const struct doc *options, struct arena *arena)
{
    const char **names = (const char **)arena_zeroed(arena, options->count + 1, sizeof *names);
    names[0] = AS_IS;
    for (size_t index = 0; index < options->count; index++)
        names[index + 1] = options->items[index].key;

    return (struct axis){
        .key = "option",
        .origin = options->origin,
        .count = options->count + 1,
        .listed = names,
        .options = options,
    };
}

const char *axis_value(const struct axis *axis, size_t index, struct arena *arena)
{
    if (axis->listed)
        return axis->listed[index];

    // Times are kept in millionths too, so exact_seconds writes such a number with all its digits.
    int64_t number = axis->range.first + (int64_t)index * axis->range.step;
    return arena_format(arena, "%s%s", exact_seconds(number).text, axis->range.unit);
}

json_t *axis_json(const struct axis *axis, size_t index)
{
    if (axis->options)
        return json_of_text(axis->listed[index]);

    struct arena arena = {0};
    const char *text = axis_value(axis, index, &arena);
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!json_is_number(value)) {
        json_decref(value);
        value = json_string(text);
    }
    arena_free(&arena);
    return value;
}
