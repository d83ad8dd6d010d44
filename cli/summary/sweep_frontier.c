#include "cli/summary/sweep_frontier.h"

#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

json_t *sweep_frontier(const json_t *sweep)
{
    json_t *frontier = json_array();
    size_t index;
    json_t *point;
    json_array_foreach (json_object_get(sweep, "points"), index, point)
        if (frontier_place(point) > 0)
            json_array_append_new(frontier, json_null());

    json_array_foreach (json_object_get(sweep, "points"), index, point)
        if (frontier_place(point) > 0)
            json_array_set(frontier, frontier_place(point) - 1, point);
    return frontier;
}

// False unless one of them is the baseline of the other, so that their costs were paired.
static bool costs_are_within_noise(const json_t *point, const json_t *other)
{
    static const char FLAG[] = "versus.differences.cost_per_year.within_noise";

    if (json_equal(json_find(point, "versus.set"), json_object_get(other, "set")))
        return flag_is_set(point, FLAG);
    if (json_equal(json_find(other, "versus.set"), json_object_get(point, "set")))
        return flag_is_set(other, FLAG);
    return false;
}

void explain_cost_noise(struct sheet *sheet, const json_t *sweep, const json_t *chosen)
{
    size_t index;
    const json_t *point;
    json_array_foreach (json_object_get(sweep, "points"), index, point) {
        bool is_as_good =
            !point_loses_work(point) && !json_is_false(json_object_get(point, "meets"));
        if (!is_as_good || yearly_cost(point) <= yearly_cost(chosen))
            continue;

        if (costs_are_within_noise(point, chosen)) {
            sheet_explain(sheet, sheet_format(sheet, "With %s, the extra cost is within the noise.",
                                              point_words(sheet, point)));
            return;
        }
    }
}

const json_t *answer_on_frontier(struct sheet *sheet, const json_t *sweep, const json_t *frontier)
{
    const char *figure = json_text(sweep, "frontier_figure");
    const char *label = figure_label(&sheet->arena, figure);
    const json_t *cheapest = json_array_get(frontier, 0);
    const char *cost = money_text(sheet, yearly_cost(cheapest));
    size_t count = json_array_size(frontier);
    if (count == 1) {
        sheet->answer = sheet_format(
            sheet, "Take %s: it has both the least cost, %s a year, and the lowest %s, %s.",
            qualified_point_words(sheet, cheapest), cost, label,
            figure_phrase(cheapest, figure).text);
        explain_cost_noise(sheet, sweep, cheapest);
        return cheapest;
    }

    const json_t *fastest = json_array_get(frontier, count - 1);
    sheet->answer = sheet_format(sheet, "The cheapest setting, at %s a year and a %s of %s, is %s.",
                                 cost, label, figure_phrase(cheapest, figure).text,
                                 qualified_point_words(sheet, cheapest));
    explain_cost_noise(sheet, sweep, cheapest);
    sheet_explain(sheet,
                  sheet_format(sheet, "For %s a year more, the %s comes down to %s, with %s.",
                               money_text(sheet, yearly_cost(fastest) - yearly_cost(cheapest)),
                               label, figure_phrase(fastest, figure).text,
                               qualified_point_words(sheet, fastest)));
    sheet_explain(
        sheet, sheet_format(
                   sheet, "A goal on the wait would choose among the %zu settings on the frontier.",
                   count));
    return cheapest;
}
