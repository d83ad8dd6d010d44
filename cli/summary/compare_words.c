// The look-ups and phrases that the parts of a comparison's sheet share.
#include "cli/summary/compare.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/util/strings.h"
#include "cli/summary/words.h"

#define AS_IS "as is"

const json_t *option_named(const json_t *comparison, const char *name)
{
    return json_object_get(json_object_get(comparison, "options"), name);
}

const json_t *option_as_is(const json_t *comparison)
{
    return option_named(comparison, AS_IS);
}

const char *chosen_name(const json_t *comparison, const char *key)
{
    return json_string_value(json_object_get(comparison, key));
}

const char *tied_name(const json_t *comparison, size_t index)
{
    const json_t *name = json_array_get(json_object_get(comparison, "tied_with_best"), index);
    return json_is_string(name) ? json_string_value(name) : "";
}

bool is_as_is(const char *name)
{
    return strcmp(name, AS_IS) == 0;
}

const char *option_words(struct sheet *sheet, const char *name)
{
    if (is_as_is(name))
        return "the cluster as it is";
    return sheet_format(sheet, "\"%s\"", name);
}

static bool is_named_in_decision(const json_t *comparison, const char *name)
{
    return text_is(comparison, "best", name) || text_is(comparison, "runner_up", name) ||
           text_is(comparison, "nearest", name);
}

bool option_is_among_first(const json_t *comparison, const char *wanted, size_t count)
{
    if (is_named_in_decision(comparison, wanted))
        return true;

    size_t ahead = 0;
    bool is_passed = false;
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option) {
        if (strcmp(name, wanted) == 0)
            is_passed = true;
        else if (!is_passed || is_named_in_decision(comparison, name))
            ahead++;
    }
    return ahead < count;
}

bool comparison_states_goals(const json_t *comparison)
{
    return json_array_size(json_object_get(comparison, "goals")) > 0;
}

bool option_falls_short_by_losses(const json_t *option)
{
    return text_is(option, "shortfall", "rejections") || text_is(option, "shortfall", "lost_work");
}

const json_t *option_last_good_moment(const json_t *option)
{
    size_t index;
    const json_t *moment;
    json_array_foreach (json_object_get(option, "growth"), index, moment)
        if (figure_in(moment, "growth[]", "years") == figure_get(option, "lasts"))
            return moment;
    return NULL;
}

bool option_ends_overloaded(const json_t *option)
{
    const json_t *moment = option_last_good_moment(option);
    if (moment)
        return figure_in(moment, "growth[]", "overloaded") > 0.5;
    return figure_get(option, "overloaded") > 0.5;
}

double option_deciding_cost(const json_t *option)
{
    double cost = figure_get(option, "over_horizon.cost_per_year");
    return isnan(cost) ? figure_get(option, "cost_per_year") : cost;
}

const char *horizon_words(struct sheet *sheet, const json_t *comparison)
{
    double years = figure_get(comparison, "horizon");
    return years > 0 ? sheet_format(sheet, "%s", human_count(years, "year").text) : "";
}

bool any_option_has(const json_t *comparison, const char *figure)
{
    const char *name;
    const json_t *option;
    json_object_foreach (json_object_get(comparison, "options"), name, option)
        if (figure_get(option, figure) > 0)
            return true;
    return false;
}

// Whether an earlier verdict is on the same figure, as with a floor and a ceiling.
static bool repeats_figure(const json_t *verdicts, size_t index)
{
    const char *figure = json_text(json_array_get(verdicts, index), "figure");
    for (size_t earlier = 0; earlier < index; earlier++)
        if (text_is(json_array_get(verdicts, earlier), "figure", figure))
            return true;
    return false;
}

const char *judged_figure(const json_t *comparison, size_t index)
{
    // These have columns of their own.
    static const char *const OF_AN_OPTION[] = {"purchase", "lasts", "cost", "cost_per_year"};

    const json_t *verdicts = json_object_get(option_as_is(comparison), "goals");
    size_t found = 0;
    for (size_t number = 0; number < json_array_size(verdicts); number++) {
        const char *figure = json_text(json_array_get(verdicts, number), "figure");
        if (names_find(NAMES(OF_AN_OPTION), figure) != NO_INDEX || repeats_figure(verdicts, number))
            continue;
        if (found == index)
            return figure;
        found++;
    }

    if (found == 0 && index == 0)
        return "turnaround.mean";
    return NULL;
}

const char *figure_title(struct arena *arena, const char *figure)
{
    static const char ENDING[] = "th-percentile";

    if (strcmp(figure, "lasts") == 0)
        return "Years";

    const char *label = figure_label(arena, figure);
    size_t digits = strspn(label, "0123456789");
    if (!starts_with(label + digits, ENDING))
        return capitalised(arena, label);
    return arena_format(arena, "p%.*s%s", (int)digits, label, label + digits + strlen(ENDING));
}

const char *list_words(struct sheet *sheet, const json_t *texts)
{
    const char *words = "";
    size_t index;
    const json_t *text;
    json_array_foreach (texts, index, text) {
        const char *separator = index + 1 == json_array_size(texts) ? " and " : ", ";
        if (json_is_string(text))
            words = words_join(&sheet->arena, words, separator, json_string_value(text));
    }
    return words;
}

const char *lifespan_words(struct sheet *sheet, const json_t *option)
{
    double years = figure_get(option, "lasts");
    if (isnan(years))
        return "";
    if (flag_is_set(option, "lasts_is_at_least"))
        return sheet_format(sheet, "over %s", human_count(years, "year").text);
    if (years == 0)
        return "under 0.1 years";
    return sheet_format(sheet, "%.1f years", years);
}

const char *month_words(struct sheet *sheet, const char *day)
{
    struct tm date = {0};
    char words[sizeof "September -2147483648"];
    if (!strptime(day, "%Y-%m-%d", &date) || strftime(words, sizeof words, "%B %Y", &date) == 0)
        return "";
    return sheet_format(sheet, "%s", words);
}
