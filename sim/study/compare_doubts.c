#include "sim/study/compare_doubts.h"

#include <math.h>
#include <string.h>

#include "sim/study/compare_choice.h"
#include "sim/study/loss_limit.h"

static bool differs_by_noise(const json_t *option, const char *figure)
{
    const json_t *difference =
        json_object_get(json_find(option, "versus_best.differences"), figure);
    return json_is_true(json_object_get(difference, "within_noise")) &&
           json_number_at(difference, "mean") != 0;
}

// The figure by which the option lost, if all that speaks against it is within the noise; or NULL.
static const char *doubtful_figure(const json_t *option, const json_t *best)
{
    const char *cost = YEARLY_COST_FIGURE;
    if (json_find(option, HORIZON_COST_FIGURE))
        cost = HORIZON_COST_FIGURE;

    const char *figure = NULL;
    if (round(figure_get(option, cost) - figure_get(best, cost)) > 0) {
        if (!differs_by_noise(option, cost))
            return NULL;
        figure = cost;
    }

    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(option, "goals"), index, verdict) {
        if (json_is_true(json_object_get(verdict, "met")))
            continue;
        figure = json_text(verdict, "figure");
        if (!differs_by_noise(option, figure))
            return NULL;
    }
    return figure;
}

json_t *comparison_doubts(const struct comparison *comparison, const json_t *described, size_t best)
{
    json_t *doubts = json_array();
    if (best == NO_OPTION || !comparison_has_goals(comparison))
        return doubts;

    const json_t *best_summary =
        json_object_get(described, comparison_option_name(comparison, best));
    for (size_t option = 0; option < comparison_option_count(comparison); option++) {
        const char *name = comparison_option_name(comparison, option);
        const json_t *summary = json_object_get(described, name);
        bool does_the_work =
            !loses_work(summary) && strcmp(json_text(summary, "shortfall"), "rejections") != 0;
        if (option == best || !does_the_work || !option_is_within_budget(comparison, option))
            continue;

        const char *figure = doubtful_figure(summary, best_summary);
        if (figure)
            json_array_append_new(doubts, json_pack("{so so}", "option", json_of_text(name),
                                                    "figure", json_of_text(figure)));
    }
    return doubts;
}
