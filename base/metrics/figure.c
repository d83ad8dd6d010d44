// A look-up tries the rows of the table in turn. Most of them differ from the name in its first
// letter, so it takes about a microsecond.
#include "base/metrics/figure.h"

#include <math.h>
#include <string.h>

#include "base/metrics/figure_table.h"
#include "base/util/memory.h"
#include "base/util/strings.h"

// What a placeholder stands for in one name, as it would appear in a label.
struct binding {
    const char *words;
    size_t length;
};

// The index of the placeholder with which `text` begins.
static size_t placeholder_at(const char *text)
{
    size_t index = 0;
    while (!starts_with(text, PLACEHOLDERS[index].name)) {
        index++;
        INVARIANT(index < PLACEHOLDER_COUNT);
    }
    return index;
}

static bool matches(const char *pattern, const char *name, struct binding *bindings);

// As `matches`, for a pattern that begins with a placeholder.
static bool matches_placeholder(const char *pattern, const char *name, struct binding *bindings)
{
    size_t index = placeholder_at(pattern);
    const struct placeholder *placeholder = &PLACEHOLDERS[index];
    const char *rest = pattern + strlen(placeholder->name);

    bool stands_for_any_text = !placeholder->choices[0].text;
    if (stands_for_any_text) {
        size_t max_length = strlen(name);
        for (size_t length = 0; length <= max_length; length++) {
            bindings[index] = (struct binding){.words = name, .length = length};
            if (matches(rest, name + length, bindings))
                return true;
        }
        return false;
    }

    for (size_t number = 0; number < MAX_PLACEHOLDER_CHOICES; number++) {
        const struct placeholder_choice *choice = &placeholder->choices[number];
        if (!choice->text || !starts_with(name, choice->text))
            continue;

        const char *words = choice->words ? choice->words : choice->text;
        bindings[index] = (struct binding){.words = words, .length = strlen(words)};
        if (matches(rest, name + strlen(choice->text), bindings))
            return true;
    }
    return false;
}

// Whether the name fits the pattern. If so, `bindings` tells what each placeholder stands for.
static bool matches(const char *pattern, const char *name, struct binding *bindings)
{
    while (*pattern != '<') {
        if (*pattern != *name)
            return false;
        if (*pattern == '\0')
            return true;
        pattern++;
        name++;
    }
    return matches_placeholder(pattern, name, bindings);
}

static const struct figure *find_and_bind(const char *name, struct binding *bindings)
{
    for (size_t row = 0; row < FIGURE_COUNT; row++)
        if (matches(FIGURE_TABLE[row].name, name, bindings))
            return &FIGURE_TABLE[row];
    return NULL;
}

const struct figure *figure_find(const char *name)
{
    struct binding bindings[MAX_PLACEHOLDERS];
    return find_and_bind(name, bindings);
}

const struct figure *figure_declared(const char *name)
{
    const struct figure *figure = figure_find(name);
    if (!figure)
        fprintf(stderr, "headroom: no figure named '%s' is declared\n", name);
    INVARIANT(figure != NULL);
    return figure;
}

double figure_get(const json_t *summary, const char *name)
{
    figure_declared(name);
    return json_number_at(summary, name);
}

double figure_in(const json_t *object, const char *place, const char *name)
{
    char *full_name = memory_format("%s.%s", place, name);
    figure_declared(full_name);
    free(full_name);
    return json_number_at(object, name);
}

enum figure_unit figure_unit_of(const char *name)
{
    const struct figure *figure = figure_find(name);
    return figure ? figure->unit : FIGURE_NUMBER;
}

const char *figure_label(struct arena *arena, const char *name)
{
    struct binding bindings[MAX_PLACEHOLDERS] = {0};
    const struct figure *figure = find_and_bind(name, bindings);
    if (!figure)
        return arena_text(arena, name);

    const char *label = "";
    const char *rest = figure->label;
    for (const char *bracket = strchr(rest, '<'); bracket; bracket = strchr(rest, '<')) {
        size_t index = placeholder_at(bracket);
        struct binding binding = bindings[index];
        INVARIANT(binding.words != NULL);

        label = arena_format(arena, "%s%.*s%.*s", label, (int)(bracket - rest), rest,
                             (int)binding.length, binding.words);
        rest = bracket + strlen(PLACEHOLDERS[index].name);
    }
    return arena_format(arena, "%s%s", label, rest);
}

struct phrase human_figure(enum figure_unit unit, double value)
{
    if (isnan(value))
        return phrase_of("-");
    if (value < 0)
        return phrase_of("-%.90s", human_figure(unit, -value).text);

    if (unit == FIGURE_SECONDS)
        return human_duration(value);
    if (unit == FIGURE_RATIO)
        return human_percent(value);
    return human_number(value);
}
