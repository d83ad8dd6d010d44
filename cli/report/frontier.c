// The plots of a plan over two keys with numbers: how much of the searched key each value of the
// other needs, and what each of those clusters costs.
#include <math.h>

#include "cli/report/plots.h"
#include "cli/report/scale.h"
#include "cli/report/varied_key.h"
#include "cli/summary/frontier.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

struct frontier {
    struct gallery *gallery;
    json_t *points;
    const json_t *best;
    struct varied_key x;
    struct varied_key searched;
};

typedef double height_function(const struct frontier *frontier, const json_t *point);

static double searched_value(const struct frontier *frontier, const json_t *point)
{
    return varied_value_number(varied_key_value(&frontier->searched, point));
}

static double cost_a_year(const struct frontier *frontier, const json_t *point)
{
    (void)frontier;
    return yearly_cost(point);
}

// Adds the one line, with a circle on the answer. Returns its greatest height.
static double add_line(struct plot *plot, const struct frontier *frontier, height_function *height)
{
    varied_key_set_axis(plot, &frontier->x, &frontier->gallery->arena);
    plot_set_number(plot, "goal_count", 0);
    plot_set_text(plot, "crossed", "");
    plot_set_text(plot, "chosen_name", "The answer");
    plot_reserve_legend_entry(plot, "The answer");
    plot_start_series(plot, "");

    double highest = 0;
    size_t index;
    const json_t *point;
    json_array_foreach (frontier->points, index, point) {
        double x = varied_value_number(varied_key_value(&frontier->x, point));
        double y = height(frontier, point);
        fprintf(plot->data, "%.10g %.10g %.10g %.10g 0\n", x, y, y, y);
        highest = fmax(highest, y);
        if (point == frontier->best) {
            plot_set_number(plot, "chosen_x", x);
            plot_set_number(plot, "chosen_y", y);
        }
    }
    return highest;
}

static void plot_need(const struct frontier *frontier, bool is_half)
{
    struct plot *plot = plot_add(frontier->gallery, "frontier", "curve", "What meets the goals",
                                 "one key, the lowest value of the other three times, 0");
    plot->is_half = is_half;
    plot->caption = "Each point is the least that meets the goals.";

    const json_t *value = varied_key_value(&frontier->searched, frontier->best);
    struct scale scale = scale_of_counts(1.05 * add_line(plot, frontier, searched_value));
    scale.is_whole = key_counts_nodes(frontier->searched.name);
    scale.suffix = varied_value_unit(value);
    scale_set(plot, 'y', scale, key_words(&frontier->gallery->arena, frontier->searched.name));
}

static void plot_cost(const struct frontier *frontier)
{
    struct plot *plot =
        plot_add(frontier->gallery, "frontier-cost", "curve", "What it costs a year",
                 "one key, the cost of a year three times, 0");
    plot->is_half = true;
    plot->caption = "These are the same clusters.";

    struct scale scale = scale_of_counts(1.05 * add_line(plot, frontier, cost_a_year));
    scale.currency = json_text(frontier->gallery->summary, "currency");
    scale_set(plot, 'y', scale, "");
}

bool plot_frontier(struct gallery *gallery)
{
    const json_t *plan = gallery->summary;
    bool has_two_keys = json_array_size(json_object_get(plan, "vary")) == 2;
    if (!has_two_keys || !plan_best_point(plan) || !key_is_ordered(plan, other_varied_key(plan)))
        return false;
    if (!key_is_ordered(plan, json_text(plan, "along")))
        return false;

    // The axes span the frontier, and not all that was tried.
    json_t *points = plan_frontier(plan);
    json_t *part = json_pack("{sOso}", "vary", json_object_get(plan, "vary"), "points", points);
    struct frontier frontier = {
        .gallery = gallery,
        .points = points,
        .best = plan_best_point(plan),
        .x = varied_key_of(part, other_varied_key(plan)),
        .searched = varied_key_of(part, json_text(plan, "along")),
    };

    bool has_line = json_array_size(points) > 1;
    if (has_line) {
        bool prices_differ = points_differ_in_cost(points);
        plot_need(&frontier, prices_differ);
        if (prices_differ)
            plot_cost(&frontier);
    }

    varied_key_free(&frontier.x);
    varied_key_free(&frontier.searched);
    json_decref(part);
    return has_line;
}
