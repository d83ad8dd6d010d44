// One figure over two varied keys. Further keys are held at a plan's answer, or their first values.
#include <math.h>
#include <string.h>

#include "cli/report/plot.h"
#include "cli/report/varied.h"
#include "cli/summary/view.h"
#include "cli/summary/words.h"

#define PALEST 0.15

enum { MAX_SIDE = 60, MAX_TICKS = 16, MAX_LABELLED_COLUMNS = 16, MAX_LABELLED_ROWS = 16 };

struct heat {
    struct varied x, y;
    const json_t *anchor; // the point whose further keys are held
    const char *figure;
    double lowest, highest; // above 0
};

// Of a long axis, only every so many values are drawn.
static size_t thinning(const struct varied *varied)
{
    return (json_array_size(varied->values) + MAX_SIDE - 1) / MAX_SIDE;
}

static size_t side_of(const struct varied *varied)
{
    return (json_array_size(varied->values) + thinning(varied) - 1) / thinning(varied);
}

static json_t *further_keys(const struct heat *heat, const json_t *point)
{
    json_t *set = json_deep_copy(json_object_get(point, "set"));
    json_object_del(set, heat->x.key);
    json_object_del(set, heat->y.key);
    return set;
}

static json_t *cells_of(struct heat *heat, const json_t *points)
{
    json_t *cells = json_array();
    json_t *held = further_keys(heat, heat->anchor);
    size_t index;
    json_t *point;
    json_array_foreach (points, index, point) {
        json_t *own = further_keys(heat, point);
        double value = summary_figure(point, heat->figure);
        if (json_equal(own, held) && !isnan(value) &&
            varied_index(&heat->x, point) % thinning(&heat->x) == 0 &&
            varied_index(&heat->y, point) % thinning(&heat->y) == 0) {
            json_array_append(cells, point);
            heat->lowest = value > 0 ? fmin(heat->lowest, value) : heat->lowest;
            heat->highest = fmax(heat->highest, value);
        }
        json_decref(own);
    }
    json_decref(held);
    return cells;
}

// From 0 to 1, by the logarithm. The palest shade is kept for 0.
static double darkness_of(const struct heat *heat, double value)
{
    double depth =
        value > heat->lowest ? log(value / heat->lowest) / log(heat->highest / heat->lowest) : 0;
    return value > 0 ? PALEST + (1 - PALEST) * depth : 0;
}

static void set_axis(struct plot *plot, char axis, const struct varied *varied, struct arena *arena)
{
    size_t side = side_of(varied);
    for (size_t place = 0; place < side; place += (side + MAX_TICKS - 1) / MAX_TICKS)
        plot_tick(plot, axis,
                  value_words(arena, json_array_get(varied->values, place * thinning(varied))),
                  (double)place);
    plot_text(plot, phrase_of("set %clabel", axis).text, key_words(arena, varied->key));
    plot_number(plot, axis == 'x' ? "columns" : "rows", (double)side);
}

static void add_plot(struct gallery *gallery, const struct heat *heat, const json_t *cells)
{
    struct arena *arena = &gallery->arena;
    const char *title = arena_format(arena, "%s, by %s and %s",
                                     capitalised(arena, figure_words(arena, heat->figure)),
                                     key_words(arena, heat->x.key), key_words(arena, heat->y.key));
    struct plot *plot = plot_add(gallery, "heat", "heat_map", title,
                                 "column, row, value, darkness, label, whether the goals are met");
    size_t index;
    const json_t *point;
    json_array_foreach (cells, index, point) {
        double value = summary_figure(point, heat->figure);
        fprintf(plot->data, "%zu %zu %.7g %.3f %s %d\n",
                varied_index(&heat->x, point) / thinning(&heat->x),
                varied_index(&heat->y, point) / thinning(&heat->y), value, darkness_of(heat, value),
                figure_phrase(point, heat->figure).text,
                json_is_true(json_object_get(point, "meets")));
    }
    set_axis(plot, 'x', &heat->x, arena);
    set_axis(plot, 'y', &heat->y, arena);
    plot_number(plot, "labelled",
                side_of(&heat->x) <= MAX_LABELLED_COLUMNS &&
                    side_of(&heat->y) <= MAX_LABELLED_ROWS);
    enum figure_unit unit = figure_unit_of(heat->figure);
    plot_number(plot, "palest", PALEST);
    plot_text(plot, "lightest =", human_figure(unit, fmin(heat->lowest, heat->highest)).text);
    plot_text(plot, "darkest =", human_figure(unit, heat->highest).text);
    json_t *held = further_keys(heat, heat->anchor);
    plot->caption = arena_format(
        arena, "Darker is higher, on a logarithmic scale.%s%s%s%s%s",
        json_object_get(gallery->summary, "best") ? " The search did not need the empty cells."
                                                  : "",
        json_object_get(heat->anchor, "goals") ? " Framed cells meet the goals." : "",
        json_object_size(held) ? " This is with " : "", set_words(arena, held, NULL),
        json_object_size(held) ? "." : "");
    json_decref(held);
}

void plot_heat_map(struct gallery *gallery, const char *figure)
{
    const json_t *summary = gallery->summary;
    const json_t *points = json_object_get(summary, "points");
    const char *along = json_text(summary, "along");
    const json_t *vary = json_object_get(summary, "vary");
    const char *other = json_text(
        json_array_get(vary, strcmp(json_text(json_array_get(vary, 0), "key"), along) == 0), "key");
    const json_t *best = view_best_point(summary);
    struct heat heat = {varied_of(summary, along),
                        varied_of(summary, other),
                        best ? best : json_array_get(points, 0),
                        figure,
                        INFINITY,
                        0};
    if (json_array_size(heat.x.values) > 0 && json_array_size(heat.y.values) > 0) {
        json_t *cells = cells_of(&heat, points);
        if (json_array_size(cells) > 0)
            add_plot(gallery, &heat, cells);
        json_decref(cells);
    }
    varied_free(&heat.x);
    varied_free(&heat.y);
}
