#include "sim/study/axis.h"

#include <string.h>

#include "base/util/array.h"
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "base/util/units.h"

enum { MAX_VALUES = 10000000 };

// A number in millionths, and whatever follows it.
struct measure {
    int64_t number;
    const char *unit;
};

static bool read_measure(const char *text, struct measure *measure)
{
    struct decimal number;
    if (!decimal_scan(&text, &number) || number.negative)
        return false;
    *measure = (struct measure){decimal_scale(number, MILLION, ROUND_NEAREST), text};
    return measure->number < INT64_MAX && !strpbrk(text, "0123456789");
}

static bool read_range(struct axis *axis, char *text, struct error *error)
{
    char *to = strstr(text, "..");
    *to = '\0';
    to += strlen("..");
    char *by = to;
    strsep(&by, ":");
    struct measure first;
    struct measure last;
    struct measure step = {MILLION, ""};
    if (!read_measure(text, &first) || !read_measure(to, &last) || (by && !read_measure(by, &step)))
        return fail(error, "a range is like 4..64, 0.5..2:0.25 or 64GiB..512GiB:64GiB");
    if (strcmp(first.unit, last.unit) != 0 || (*step.unit && strcmp(first.unit, step.unit) != 0))
        return fail(error, "write both ends of the range, and its step, in the same unit");
    if (first.number > last.number || step.number == 0)
        return fail(error, "a range must rise: from the lower end, by a step above 0");
    if (!by && (last.number - first.number) % MILLION != 0)
        return fail(error, "steps of 1 do not reach the end; give a step, as in 0.5..2:0.25");
    if ((last.number - first.number) / step.number >= MAX_VALUES)
        return fail(error, "the range has over 10,000,000 values; give a larger step");
    axis->count = (size_t)((last.number - first.number) / step.number) + 1;
    axis->is_ordered = true;
    axis->first = first.number;
    axis->step = step.number;
    axis->unit = first.unit;
    return true;
}

// The length up to the first comma that is not within brackets or quotes.
static size_t item_length(const char *text)
{
    size_t length = 0;
    char quote = 0;
    for (int depth = 0; text[length] && (text[length] != ',' || depth > 0 || quote); length++) {
        char letter = text[length];
        if (quote)
            quote = (char)(letter == quote ? 0 : quote);
        else if (strchr("'\"", letter) && (length == 0 || strchr(" ,[{", text[length - 1])))
            quote = letter;
        else
            depth += (letter == '{' || letter == '[') - (letter == '}' || letter == ']');
    }
    return length;
}

static bool rises(const char *const *values, size_t count)
{
    struct measure before = {-1, NULL};
    for (size_t index = 0; index < count; index++) {
        struct measure measure;
        if (!read_measure(values[index], &measure) || measure.number <= before.number ||
            (before.unit && strcmp(measure.unit, before.unit) != 0))
            return false;
        before = measure;
    }
    return true;
}

static bool read_list(struct axis *axis, const char *text, struct arena *arena, struct error *error)
{
    const char **values = arena_zeroed(arena, strlen(text) + 1, sizeof *values);
    do {
        text += strspn(text, " ");
        size_t length = item_length(text);
        values[axis->count] = arena_copy(arena, text, length);
        text += length;
        if (length == 0)
            return fail(error, "a value is missing; write a,b,c or 4..64");
        for (size_t index = 0; index < axis->count; index++)
            if (strcmp(values[index], values[axis->count]) == 0)
                return fail(error, "'%.80s' is given twice", values[index]);
        axis->count++;
    } while (*text++);
    axis->listed = values;
    axis->is_ordered = rises(values, axis->count);
    return true;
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
    bool is_range = is_digit(values[0]) && strstr(values, "..");
    return (is_range ? read_range(axis, values, error) : read_list(axis, values, arena, error)) ||
           failed_at(error, axis->origin);
}

const char *axis_value(const struct axis *axis, size_t index, struct arena *arena)
{
    if (axis->listed)
        return axis->listed[index];
    // Seconds are kept in millionths too.
    return arena_format(arena, "%s%s",
                        exact_seconds(axis->first + (int64_t)index * axis->step).text, axis->unit);
}

json_t *axis_json(const struct axis *axis, size_t index)
{
    struct arena arena = {0};
    const char *text = axis_value(axis, index, &arena);
    json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
    json_t *value = json_is_number(number) ? json_incref(number) : json_string(text);
    json_decref(number);
    arena_free(&arena);
    return value;
}
