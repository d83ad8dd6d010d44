#include "sim/study/cost_frontier.h"

#include <math.h>

#include "base/metrics/figure.h"
#include "base/metrics/summary.h"
#include "base/util/array.h"
#include "base/util/sort.h"
#include "sim/study/loss_limit.h"
#include "sim/study/spending.h"

struct trade {
    json_t *point;
    size_t index;
    double cost;
    double wait;
};

// The first figure of a goal that is a time, or else the mean wait.
static const char *wait_figure(struct goals goals)
{
    for (size_t index = 0; index < goals.count; index++)
        if (figure_unit_of(goals.items[index].name) == FIGURE_SECONDS)
            return goals.items[index].name;
    return "wait.mean";
}

static bool has_frontier(const json_t *sweep)
{
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(sweep, "vary"), index, item)
        if (!key_keeps_jobs(json_text(item, "key")))
            return false;

    const json_t *points = json_object_get(sweep, "points");
    double first_cost = figure_get(json_array_get(points, 0), YEARLY_COST_FIGURE);
    bool scales = false;
    bool costs_differ = false;
    json_array_foreach (points, index, item) {
        scales |= spending_varies(item);
        costs_differ |= figure_get(item, YEARLY_COST_FIGURE) != first_cost;
    }
    return scales && costs_differ;
}

static int compare_trades(const void *a, const void *b)
{
    const struct trade *left = a;
    const struct trade *right = b;
    if (left->cost != right->cost)
        return left->cost < right->cost ? -1 : 1;
    if (left->wait != right->wait)
        return left->wait < right->wait ? -1 : 1;
    return compare_i64((int64_t)left->index, (int64_t)right->index);
}

// Rejecting jobs and losing work are cheap ways to short waits.
static double least_rejected(const json_t *points)
{
    double least = INFINITY;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point)
        if (!loses_work(point))
            least = fmin(least, figure_get(point, "jobs.rejected"));
    return least;
}

void cost_frontier_mark(json_t *sweep, struct goals goals)
{
    if (!has_frontier(sweep))
        return;

    const char *figure = wait_figure(goals);
    json_put(sweep, "frontier_figure", json_of_text(figure));

    const json_t *points = json_object_get(sweep, "points");
    double max_rejected = goals_allow_rejections(goals) ? INFINITY : least_rejected(points);
    ARRAY(struct trade) trades = {0};
    size_t index;
    json_t *point;
    json_array_foreach (points, index, point) {
        json_put(point, "frontier", json_null());
        struct trade trade = {
            .point = point,
            .index = index,
            .cost = figure_get(point, YEARLY_COST_FIGURE),
            .wait = summary_figure(point, figure),
        };
        bool does_the_work =
            !loses_work(point) && figure_get(point, "jobs.rejected") <= max_rejected;
        if (does_the_work && !isnan(trade.wait))
            array_push(&trades, trade);
    }
    array_sort(&trades, compare_trades);

    // Of points that are equal in both, only the first is marked.
    double shortest_wait = INFINITY;
    double place = 0;
    for (index = 0; index < trades.count; index++) {
        if (trades.items[index].wait >= shortest_wait)
            continue;
        shortest_wait = trades.items[index].wait;
        place++;
        json_put_number(trades.items[index].point, "frontier", place);
    }
    array_free(&trades);
}
