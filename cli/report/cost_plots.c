#include "cli/report/cost_plots.h"

#include <math.h>

#include "cli/report/goal_lines.h"
#include "cli/report/scale.h"
#include "cli/report/varied_key.h"
#include "cli/summary/frontier.h"
#include "cli/summary/plan_cost.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/sweep_frontier.h"
#include "cli/summary/words.h"

#define TOTAL_COST "cost_per_year"

// Labels on the frontier lie at least this share of an axis apart, so that they do not collide.
#define MIN_LABEL_DISTANCE 0.05

static double half_width_or_0(const json_t *point, const char *figure)
{
    double half_width = half_width_of(point, figure);
    return isnan(half_width) ? 0 : half_width;
}

struct valley {
    struct plot *plot;
    const json_t *points;
    struct varied_key x;
    double highest;
    bool some_fall_short;
};

// Only the total has a cross where a point is not good enough.
static void add_cost_line(struct valley *valley, const char *title, const char *figure)
{
    bool is_total = valley->plot->series_count == 0;
    plot_start_series(valley->plot, title);

    size_t index;
    const json_t *point;
    json_array_foreach (valley->points, index, point) {
        double cost = figure_get(point, figure);
        if (isnan(cost))
            continue;

        double half_width = half_width_or_0(point, figure);
        bool falls_short = is_total && !flag_is_set(point, "meets");
        fprintf(valley->plot->data, "%.10g %.10g %.10g %.10g %d\n",
                varied_key_position(&valley->x, point), cost, fmax(cost - half_width, 0),
                cost + half_width, falls_short);
        valley->highest = fmax(valley->highest, cost + half_width);
        valley->some_fall_short |= falls_short;
    }
}

bool plot_cost_valley(struct gallery *gallery)
{
    const json_t *plan = gallery->summary;
    const json_t *best = plan_best_point(plan);
    if (!best || !plan_is_least_cost(plan))
        return false;

    struct arena *arena = &gallery->arena;
    json_t *points = plan_main_line(plan);
    json_t *part = json_pack("{sOso}", "vary", json_object_get(plan, "vary"), "points", points);
    struct valley valley = {.points = points, .x = varied_key_of(part, json_text(plan, "along"))};
    const char *title = arena_format(arena, "Cost a year, by %s", key_words(arena, valley.x.name));
    struct plot *plot = plot_add(gallery, "cost-valley", "curve", title,
                                 "value of the key, mean cost of a year, low and high end of its "
                                 "95% interval, whether it falls short");
    valley.plot = plot;
    varied_key_set_axis(plot, &valley.x, arena);
    plot_set_number(plot, "goal_count", 0);

    bool has_parts = plan_is_on_ownership(plan);
    add_cost_line(&valley, has_parts ? "Total" : "", TOTAL_COST);
    if (has_parts) {
        add_cost_line(&valley, "Owned", "spending.owned.cost_per_year");
        add_cost_line(&valley, "Rented", "spending.rented.cost_per_year");
    }

    const char *cross_label = valley.some_fall_short ? "Not good enough" : "";
    plot_set_text(plot, "crossed", cross_label);
    plot_reserve_legend_entry(plot, cross_label);
    plot_set_number(plot, "chosen_x", varied_key_position(&valley.x, best));
    plot_set_number(plot, "chosen_y", yearly_cost(best));
    plot_set_text(plot, "chosen_name", "The answer");
    plot_reserve_legend_entry(plot, "The answer");

    struct scale scale = scale_of_counts(valley.highest);
    scale.currency = json_text(plan, "currency");
    scale_set(plot, 'y', scale, "");
    if (flag_is_set(plan, "random") && gallery_has_replications(gallery))
        plot->caption = arena_format(arena, "The %s are 95%% confidence intervals.",
                                     valley.x.is_ordered ? "bands" : "bars");

    varied_key_free(&valley.x);
    json_decref(part);
    return true;
}

struct trade_plot {
    struct plot *plot;
    const char *figure;
    double least_cost;
    double most_cost;
    double min_positive_wait;
    double longest_wait;
};

static void add_trade(struct trade_plot *trades, const json_t *point)
{
    double cost = yearly_cost(point);
    double wait = summary_figure(point, trades->figure);
    if (isnan(wait))
        return;

    // The bars of all points would hide the frontier.
    bool has_bars = frontier_place(point) > 0;
    double cost_error = has_bars ? half_width_or_0(point, TOTAL_COST) : 0;
    double wait_error = has_bars ? half_width_or_0(point, trades->figure) : 0;
    fprintf(trades->plot->data, "%.10g %.7g %.10g %.10g %.7g %.7g %d\n", cost, wait,
            cost - cost_error, cost + cost_error, fmax(wait - wait_error, 0), wait + wait_error,
            point_loses_jobs(point));

    trades->least_cost = fmin(trades->least_cost, cost - cost_error);
    trades->most_cost = fmax(trades->most_cost, cost + cost_error);
    trades->longest_wait = fmax(trades->longest_wait, wait + wait_error);
    if (wait > 0)
        trades->min_positive_wait = fmin(trades->min_positive_wait, wait);
}

// Each has its place on the frontier, as the table gives it.
static void label_frontier(const struct trade_plot *trades, const json_t *frontier)
{
    double last_cost = -INFINITY;
    double last_wait = INFINITY;
    size_t index;
    const json_t *point;
    json_array_foreach (frontier, index, point) {
        double cost = yearly_cost(point);
        double wait = summary_figure(point, trades->figure);
        bool is_apart =
            cost - last_cost >= MIN_LABEL_DISTANCE / 2 * (trades->most_cost - trades->least_cost) ||
            last_wait - wait >= MIN_LABEL_DISTANCE * trades->longest_wait;
        if (!is_apart)
            continue;

        fprintf(
            trades->plot->settings,
            "set label \"%zu\" at x(%.10g), y(%.7g) left offset 0.6,0.7 front textcolor rgb ink\n",
            index + 1, cost, wait);
        last_cost = cost;
        last_wait = wait;
    }
}

static void set_trade_axes(const struct trade_plot *trades, struct gallery *gallery)
{
    const json_t *sweep = gallery->summary;
    const char *currency = json_text(sweep, "currency");
    double margin = 0.06 * (trades->most_cost - trades->least_cost);
    struct scale costs = {.low = fmax(trades->least_cost - margin, 0),
                          .high = trades->most_cost + margin,
                          .currency = currency};
    scale_set(trades->plot, 'x', costs, "Cost a year");

    const json_t *first = json_array_get(json_object_get(sweep, "points"), 0);
    double goal =
        plot_goal_lines(trades->plot, json_object_get(first, "goals"), trades->figure, currency);
    struct scale waits =
        scale_of_figure(FIGURE_SECONDS, trades->min_positive_wait, trades->longest_wait, goal);
    scale_set(trades->plot, 'y', waits, "");

    bool has_intervals = flag_is_set(sweep, "random") && gallery_has_replications(gallery);
    trades->plot->caption = arena_format(
        &gallery->arena, "The numbers are those of the table's column \"frontier\". %s%s",
        has_intervals ? "The bars are 95% confidence intervals; as all settings had the same jobs, "
                        "their order is surer than that. "
                      : "",
        scale_is_logarithmic(waits) ? "The scale of the wait is logarithmic." : "");
}

bool plot_cost_frontier(struct gallery *gallery)
{
    const json_t *points = json_object_get(gallery->summary, "points");
    json_t *frontier = sweep_frontier(gallery->summary);
    if (json_array_size(frontier) == 0) {
        json_decref(frontier);
        return false;
    }

    struct arena *arena = &gallery->arena;
    struct trade_plot trades = {
        .figure = json_text(gallery->summary, "frontier_figure"),
        .least_cost = INFINITY,
        .min_positive_wait = INFINITY,
    };
    const char *label = capitalised(arena, figure_label(arena, trades.figure));
    trades.plot = plot_add(gallery, "cost-frontier", "cost_frontier",
                           arena_format(arena, "%s against cost", label),
                           "cost of a year, wait, low and high end of the 95% interval of each, "
                           "whether it loses jobs");

    size_t index;
    const json_t *point;
    plot_start_series(trades.plot, "The frontier");
    json_array_foreach (frontier, index, point)
        add_trade(&trades, point);

    bool loses_jobs = false;
    plot_start_series(trades.plot,
                      json_array_size(frontier) < json_array_size(points) ? "Other settings" : "");
    json_array_foreach (points, index, point) {
        add_trade(&trades, point);
        loses_jobs |= point_loses_jobs(point);
    }

    const char *cross_label = loses_jobs ? "Jobs are rejected, fail or time out" : "";
    plot_set_text(trades.plot, "crossed", cross_label);
    plot_reserve_legend_entry(trades.plot, cross_label);
    set_trade_axes(&trades, gallery);
    label_frontier(&trades, frontier);
    json_decref(frontier);
    return true;
}
