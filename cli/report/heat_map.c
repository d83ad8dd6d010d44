// The plot of one figure of a study over two varied keys. Any further keys are held at the values
// of a plan's answer, or else at those of the first point.
#include <math.h>

#include "cli/report/plots.h"
#include "cli/report/varied_key.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

// The darkness of the lowest value above 0. Only a value of 0 is paler.
#define MIN_DARKNESS 0.15

// All of these are per axis. A cell shows its value only if neither axis exceeds the last.
enum { MAX_CELLS = 60, MAX_TICKS = 16, MAX_LABELLED_CELLS = 16 };

enum { MAX_FOLDED_CELLS = 14 };

struct heat_map {
    const char *figure;
    struct varied_key x;
    struct varied_key y;
    const json_t *anchor; // the point at whose values the further keys are held
    json_t *held_keys;    // an object with those keys and values

    json_t *cells;       // a list of the points that are drawn
    double min_positive; // of their values above 0
    double max;          // of their values
};

static size_t divide_rounding_up(size_t dividend, size_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

// Of a key with many values, only one in so many is drawn.
static size_t stride_of(const struct varied_key *key)
{
    return divide_rounding_up(varied_key_count(key), MAX_CELLS);
}

static size_t cells_along(const struct varied_key *key)
{
    return divide_rounding_up(varied_key_count(key), stride_of(key));
}

static bool has_cell_along(const struct varied_key *key, const json_t *point)
{
    return varied_key_index(key, point) % stride_of(key) == 0;
}

static size_t cell_index_along(const struct varied_key *key, const json_t *point)
{
    return varied_key_index(key, point) / stride_of(key);
}

// The point's keys and values but for those of the two axes. The caller owns the object.
static json_t *further_keys_of(const struct heat_map *map, const json_t *point)
{
    json_t *set = json_deep_copy(json_object_get(point, "set"));
    json_object_del(set, map->x.name);
    json_object_del(set, map->y.name);
    return set;
}

static bool is_drawn(const struct heat_map *map, const json_t *point)
{
    if (!has_cell_along(&map->x, point) || !has_cell_along(&map->y, point))
        return false;

    json_t *further_keys = further_keys_of(map, point);
    bool matches = json_equal(further_keys, map->held_keys);
    json_decref(further_keys);
    return matches;
}

static void collect_cells(struct heat_map *map, const json_t *points)
{
    size_t index;
    json_t *point;
    json_array_foreach (points, index, point) {
        double value = summary_figure(point, map->figure);
        if (isnan(value) || !is_drawn(map, point))
            continue;

        json_array_append(map->cells, point);
        if (value > 0)
            map->min_positive = fmin(map->min_positive, value);
        map->max = fmax(map->max, value);
    }
}

// From 0 to 1, on a logarithmic scale.
static double darkness_of(const struct heat_map *map, double value)
{
    if (value <= 0)
        return 0;
    if (value <= map->min_positive)
        return MIN_DARKNESS;

    double position = log(value / map->min_positive) / log(map->max / map->min_positive);
    return MIN_DARKNESS + (1 - MIN_DARKNESS) * position;
}

static void add_cell(struct plot *plot, const struct heat_map *map, const json_t *point)
{
    size_t column = cell_index_along(&map->x, point);
    size_t row = cell_index_along(&map->y, point);
    double value = summary_figure(point, map->figure);
    bool meets_goals = json_is_true(json_object_get(point, "meets"));
    fprintf(plot->data, "%zu %zu %.7g %.3f %s %d\n", column, row, value, darkness_of(map, value),
            figure_phrase(point, map->figure).text, meets_goals);
}

static void set_axis(struct plot *plot, char axis, const struct varied_key *key,
                     struct arena *arena)
{
    size_t cells = cells_along(key);
    size_t cells_per_tick = divide_rounding_up(cells, MAX_TICKS);
    for (size_t cell = 0; cell < cells; cell += cells_per_tick) {
        const json_t *value = json_array_get(key->values, cell * stride_of(key));
        plot_add_tick(plot, axis, plain_value_words(arena, value), (double)cell);
    }

    plot_set_axis_label(plot, axis, key_words(arena, key->name));
    plot_set_number(plot, axis == 'x' ? "columns" : "rows", (double)cells);
}

static const char *caption_of(struct gallery *gallery, const struct heat_map *map)
{
    struct arena *arena = &gallery->arena;
    const char *caption = "Darker is higher, on a logarithmic scale.";
    if (json_object_get(gallery->summary, "best"))
        caption = arena_format(arena, "%s The search did not need the empty cells.", caption);
    if (json_object_get(map->anchor, "goals"))
        caption = arena_format(arena, "%s Framed cells meet the goals.", caption);
    if (json_object_size(map->held_keys) > 0)
        caption = arena_format(arena, "%s This is with %s.", caption,
                               set_words(arena, map->held_keys, NULL));
    return caption;
}

static void add_plot(struct gallery *gallery, const struct heat_map *map)
{
    struct arena *arena = &gallery->arena;
    const char *title = arena_format(arena, "%s, by %s and %s",
                                     capitalised(arena, figure_label(arena, map->figure)),
                                     key_words(arena, map->x.name), key_words(arena, map->y.name));
    struct plot *plot = plot_add(gallery, "heat", "heat_map", title,
                                 "column, row, value, darkness, label, whether the goals are met");
    plot->caption = caption_of(gallery, map);

    // A plan has few of the cells, and a table shows a few points just as well.
    bool is_plan = json_object_get(gallery->summary, "best") != NULL;
    plot->is_folded = is_plan || json_array_size(map->cells) <= MAX_FOLDED_CELLS;

    for (size_t index = 0; index < json_array_size(map->cells); index++)
        add_cell(plot, map, json_array_get(map->cells, index));

    set_axis(plot, 'x', &map->x, arena);
    set_axis(plot, 'y', &map->y, arena);
    bool labels_fit =
        cells_along(&map->x) <= MAX_LABELLED_CELLS && cells_along(&map->y) <= MAX_LABELLED_CELLS;
    plot_set_number(plot, "labelled", labels_fit);

    // The ends of the colour bar. If no value is above 0, both are 0.
    const char *currency = json_text(gallery->summary, "currency");
    double lowest = fmin(map->min_positive, map->max);
    plot_set_number(plot, "palest", MIN_DARKNESS);
    plot_set_text(plot, "lightest", figure_value_phrase(currency, map->figure, lowest).text);
    plot_set_text(plot, "darkest", figure_value_phrase(currency, map->figure, map->max).text);
}

void plot_heat_map(struct gallery *gallery, const char *figure)
{
    const json_t *summary = gallery->summary;
    const json_t *points = json_object_get(summary, "points");
    const char *main_key = json_text(summary, "along");
    const json_t *anchor = plan_best_point(summary);
    if (!anchor)
        anchor = json_array_get(points, 0);

    struct heat_map map = {
        .figure = figure,
        .x = varied_key_of(summary, main_key),
        .y = varied_key_of(summary, other_varied_key(summary)),
        .anchor = anchor,
        .cells = json_array(),
        .min_positive = INFINITY,
    };
    map.held_keys = further_keys_of(&map, anchor);

    if (varied_key_count(&map.x) > 0 && varied_key_count(&map.y) > 0)
        collect_cells(&map, points);
    if (json_array_size(map.cells) > 0)
        add_plot(gallery, &map);

    json_decref(map.cells);
    json_decref(map.held_keys);
    varied_key_free(&map.x);
    varied_key_free(&map.y);
}
