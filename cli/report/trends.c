#include "cli/report/trends.h"

#include <math.h>

#include "cli/report/scale.h"
#include "cli/summary/words.h"

enum { PLOTS_ON_PAGE = 2, MAX_PLOTS = 8, MAX_NAME_TICKS = 7 };

// A limit that is further above all values than this factor would flatten them, and is left out.
#define MAX_LIMIT_SHOWN 4

static double entry_number(const json_t *entry, const char *name)
{
    return figure_in(entry, "figures[].values[]", name);
}

static bool has_verdict(const json_t *figure, const char *verdict)
{
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(figure, "values"), index, entry)
        if (text_is(entry, "verdict", verdict))
            return true;
    return false;
}

// Of many results, every so many get their names, counting back from the latest.
static void add_result_names(struct gallery *gallery, struct plot *plot)
{
    const json_t *results = json_object_get(gallery->summary, "results");
    size_t count = json_array_size(results);
    size_t spacing = (count + MAX_NAME_TICKS - 1) / MAX_NAME_TICKS;

    const char **names = (const char **)arena_zeroed(&gallery->arena, count, sizeof *names);
    for (size_t index = 0; index < count; index++) {
        bool is_named = (count - 1 - index) % spacing == 0;
        names[index] = is_named ? json_text(json_array_get(results, index), "name") : "";
    }
    plot_add_name_ticks(plot, names, count);
    plot_set_number(plot, "results", (double)count);
}

static double highest_value(const json_t *values)
{
    double highest = 0;
    size_t index;
    const json_t *entry;
    json_array_foreach (values, index, entry)
        highest = fmax(highest, entry_number(entry, "value"));
    return highest;
}

static void write_values(struct plot *plot, const json_t *figure)
{
    const json_t *values = json_object_get(figure, "values");
    double max_limit = MAX_LIMIT_SHOWN * highest_value(values);
    double highest = 0;
    double lowest = INFINITY;

    plot_start_series(plot, "");
    size_t index;
    const json_t *entry;
    json_array_foreach (values, index, entry) {
        double value = entry_number(entry, "value");
        double limit = entry_number(entry, "limit");
        if (isnan(value))
            continue;
        if (isnan(limit) || limit > max_limit)
            limit = -1;

        fprintf(plot->data, "%zu %.9g %.9g %d\n", index, value, limit,
                text_is(entry, "verdict", "regression"));
        highest = fmax(highest, fmax(value, limit));
        if (value > 0)
            lowest = fmin(lowest, value);
    }

    enum figure_unit unit = figure_unit_of(json_text(figure, "figure"));
    scale_set(plot, 'y', scale_of_figure(unit, lowest, highest, NAN), "");
}

static void add_trend(struct gallery *gallery, const json_t *figure)
{
    struct arena *arena = &gallery->arena;
    size_t number = gallery->plots.count + 1;
    const char *title = capitalised(arena, figure_label(arena, json_text(figure, "figure")));
    struct plot *plot = plot_add(gallery, arena_format(arena, "trend-%zu", number), "trend", title,
                                 "result, value, limit (-1 for none), 1 for a regression");
    plot->is_half = true;
    plot->is_folded = number > PLOTS_ON_PAGE;
    if (number == 1)
        plot->caption = "A value beyond its limit is a regression.";

    write_values(plot, figure);
    add_result_names(gallery, plot);
    plot_set_number(plot, "baseline", figure_in(figure, "figures[]", "baseline"));
    plot_set_text(plot, "crossed", has_verdict(figure, "regression") ? "regression" : "");
    plot_reserve_legend_entry(plot, "baseline");
    plot_reserve_legend_entry(plot, "limit");
    plot_reserve_legend_entry(plot, "regression");
}

static void add_trends(struct gallery *gallery, bool of_regressions)
{
    size_t index;
    const json_t *figure;
    json_array_foreach (json_object_get(gallery->summary, "figures"), index, figure) {
        bool shows_something = !text_is(figure, "better", "neither") &&
                               figure_in(figure, "figures[]", "baseline") >= 0 &&
                               highest_value(json_object_get(figure, "values")) > 0;
        bool is_wanted = has_verdict(figure, "regression") == of_regressions;
        if (shows_something && is_wanted && gallery->plots.count < MAX_PLOTS)
            add_trend(gallery, figure);
    }
}

bool plot_trends(struct gallery *gallery, struct error *error)
{
    (void)error;
    if (json_array_size(json_object_get(gallery->summary, "results")) == 0)
        return true;

    add_trends(gallery, true);
    add_trends(gallery, false);
    return true;
}
