#include "cli/summary/plan_cost.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/summary/hardware_words.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

bool plan_is_least_cost(const json_t *plan)
{
    return json_is_object(json_find(plan, "answer.least_cost"));
}

bool plan_is_on_ownership(const json_t *plan)
{
    return json_is_object(json_find(plan, "answer.ownership"));
}

static const json_t *searched_value(const json_t *plan, const json_t *set)
{
    return json_object_get(set, json_text(plan, "along"));
}

// A member of the answer's `ownership`; NULL if it is null.
static const json_t *ownership_part(const json_t *plan, const char *name)
{
    const json_t *part = json_object_get(json_find(plan, "answer.ownership"), name);
    return json_is_object(part) ? part : NULL;
}

static double part_figure(const json_t *part, const char *name)
{
    return figure_in(part, "answer.ownership.*", name);
}

// "12% more" or "3% less", against the answer's cost.
static const char *extra_cost_words(struct sheet *sheet, const json_t *alternative,
                                    const json_t *best)
{
    double extra = part_figure(alternative, "cost_per_year") / yearly_cost(best) - 1;
    if (!isfinite(extra))
        return "more";
    return sheet_format(sheet, "%s %s", human_percent(fabs(extra)).text,
                        extra < 0 ? "less" : "more");
}

static const char *alternative_cost_text(struct sheet *sheet, const json_t *alternative)
{
    return money_text(sheet, part_figure(alternative, "cost_per_year"));
}

static bool owns_nothing(const json_t *plan)
{
    return json_number_value(searched_value(plan, json_object_get(plan, "best"))) == 0;
}

static bool rents_nothing(const json_t *best)
{
    return figure_get(best, "spending.rented.cost_per_year") == 0;
}

static const char *all_rented_sentence(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const json_t *rented = ownership_part(plan, "all_rented");
    if (!rented || owns_nothing(plan))
        return "";

    if (!flag_is_set(rented, "meets")) {
        bool has_goals = json_object_get(best, "goals") != NULL;
        return sheet_format(sheet, "Renting alone would not %s.",
                            has_goals ? "be good enough" : "get the work done");
    }
    return sheet_format(sheet, "To rent every node would cost %s (%s).",
                        alternative_cost_text(sheet, rented),
                        extra_cost_words(sheet, rented, best));
}

static const char *all_owned_sentence(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const json_t *owned = ownership_part(plan, "all_owned");
    if (!owned || rents_nothing(best))
        return "";

    bool has_goals = json_object_get(best, "goals") != NULL;
    return sheet_format(sheet, "Without any rent, it would take %s to %s, and cost %s (%s).",
                        human_count(part_figure(owned, "nodes"), "node").text,
                        has_goals ? "be good enough" : "keep the waits as short",
                        alternative_cost_text(sheet, owned), extra_cost_words(sheet, owned, best));
}

static const char *ownership_headline(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    double nodes = json_number_value(searched_value(plan, json_object_get(best, "set")));
    const char *advice = sheet_format(sheet, "Own %s and rent %s", human_count(nodes, "node").text,
                                      rents_nothing(best) ? "none" : "the rest");

    // Other pools may be owned too, and then the searched one must be named.
    double owned_in_all = 0;
    size_t index;
    const json_t *pool;
    json_array_foreach (json_object_get(plan, "hardware"), index, pool)
        if (!pool_scales(pool))
            owned_in_all += hardware_figure(pool, "nodes");
    if (owned_in_all != nodes || json_object_size(json_object_get(best, "set")) > 1)
        return sheet_format(sheet, "Take %s", point_words(sheet, best));
    return nodes == 0 ? "Own no nodes and rent them all" : advice;
}

void set_least_cost_answer(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const char *advice = sheet_format(sheet, "Take %s", point_words(sheet, best));
    if (plan_is_on_ownership(plan))
        advice = ownership_headline(sheet, plan, best);

    const char *cost = money_text(sheet, yearly_cost(best));
    if (json_object_get(best, "goals"))
        set_answer_on_goals(
            sheet, best,
            sheet_format(sheet, "%s: at %s a year, that is the cheapest way to keep", advice, cost),
            ".");
    else
        sheet->answer = sheet_format(sheet, "%s: that costs least, %s a year.", advice, cost);

    // With no goal, nothing but an overload keeps the waits from being long.
    if (!json_object_get(best, "goals"))
        sheet_explain(sheet, sheet_format(sheet, "The mean wait is then %s.",
                                          figure_text(sheet, best, "wait.mean")));
    sheet_explain(sheet, all_rented_sentence(sheet, plan, best));
    sheet_explain(sheet, all_owned_sentence(sheet, plan, best));
}

void add_ownership_key_figures(struct sheet *sheet, const json_t *plan, const json_t *best)
{
    const json_t *rented = ownership_part(plan, "all_rented");
    if (flag_is_set(rented, "meets") && !owns_nothing(plan))
        sheet_key_figure(sheet, "All rented", alternative_cost_text(sheet, rented),
                         extra_cost_words(sheet, rented, best));

    const json_t *owned = ownership_part(plan, "all_owned");
    if (owned && !rents_nothing(best))
        sheet_key_figure(sheet, "All owned", alternative_cost_text(sheet, owned),
                         sheet_format(sheet, "%s, for %s", extra_cost_words(sheet, owned, best),
                                      human_count(part_figure(owned, "nodes"), "node").text));
}

static const char *flat_range_words(struct sheet *sheet, const json_t *plan)
{
    const json_t *from = searched_value(plan, json_find(plan, "answer.least_cost.from"));
    const json_t *to = searched_value(plan, json_find(plan, "answer.least_cost.to"));
    struct phrase tolerance = human_percent(figure_get(plan, "answer.least_cost.tolerance"));
    if (json_equal(from, to))
        return sheet_format(sheet, "no other good value is within %s of the least cost",
                            tolerance.text);

    struct arena *arena = &sheet->arena;
    const char *range =
        sheet_format(sheet, "%s to %s", value_words(arena, from), value_words(arena, to));
    if (plan_is_on_ownership(plan))
        return sheet_format(sheet, "%s nodes cost within %s of the least", range, tolerance.text);
    return sheet_format(sheet, "%s from %s costs within %s of the least",
                        key_words(arena, json_text(plan, "along")), range, tolerance.text);
}

// "if the rent is 8% lower, own 9"; or empty.
static const char *rent_change_words(struct sheet *sheet, const json_t *change)
{
    if (!change)
        return "";

    double factor = part_figure(change, "factor");
    return sheet_format(sheet, "if the rent is %s %s, own %s", human_percent(fabs(factor - 1)).text,
                        factor < 1 ? "lower" : "higher",
                        exact_count(llround(part_figure(change, "nodes"))).text);
}

// "the rent fell by 40%"; or empty.
static const char *fall_words(struct sheet *sheet, const json_t *change, const char *what)
{
    if (!change)
        return "";
    return sheet_format(sheet, "%s fell by %s", what,
                        human_percent(1 - part_figure(change, "factor")).text);
}

static void add_ownership_facts(struct sheet *sheet, const json_t *plan)
{
    double use = figure_get(plan, "answer.ownership.break_even_use");
    if (use >= 1)
        sheet_fact(sheet, "Break-even", "an hour of an owned node costs no less than a rented one");
    else if (use > 0)
        sheet_fact(
            sheet, "Break-even",
            sheet_format(sheet,
                         "a node is worth owning if it would be rented for over %s of the time",
                         human_percent(use).text));

    const char *changes =
        words_join(&sheet->arena, rent_change_words(sheet, ownership_part(plan, "lower_rent")),
                   "; ", rent_change_words(sheet, ownership_part(plan, "higher_rent")));
    if (*changes)
        sheet_fact(sheet, "Rental price", changes);

    const char *falls = words_join(
        &sheet->arena, fall_words(sheet, ownership_part(plan, "rent_that_ends_owning"), "the rent"),
        ", or if ", fall_words(sheet, ownership_part(plan, "work_that_ends_owning"), "the work"));
    if (*falls)
        sheet_fact(
            sheet, "Risk",
            sheet_format(sheet, "renting all would be cheaper than the answer if %s", falls));
}

static void add_cautions(struct sheet *sheet, const json_t *plan)
{
    const char *near = "";
    size_t index;
    const json_t *set;
    json_array_foreach (json_find(plan, "answer.least_cost.within_noise"), index, set)
        near = words_join(&sheet->arena, near, " or ",
                          value_words(&sheet->arena, searched_value(plan, set)));
    if (*near)
        sheet_caution(sheet, sheet_format(sheet,
                                          "%s may be just as cheap: the difference in cost "
                                          "is within the noise",
                                          near));

    if (plan_is_on_ownership(plan) && !owns_nothing(plan) &&
        figure_get(plan_best_point(plan), "spending.owned.cost_per_year") == 0)
        sheet_caution(sheet, "the owned nodes count as free; give them a `purchase_price`");

    if (plan_is_on_ownership(plan) && figure_get(plan, "growth_per_year") > 0)
        sheet_caution(sheet, "this is for today's work, and leaves `growth` out; to weigh it, give "
                             "`compare` a goal and some numbers of nodes as options");

    // Nothing lies below 0, or above `never`.
    const json_t *value = searched_value(plan, json_object_get(plan, "best"));
    const char *text = value_words(&sheet->arena, value);
    bool is_endless = strcmp(text, "never") == 0;
    if (flag_is_set(plan, "answer.least_cost.is_highest_tried") && !is_endless)
        sheet_caution(sheet, "this is the high end of the range, so a higher value may cost less");
    else if (flag_is_set(plan, "answer.is_lowest_tried") && strtod(text, NULL) != 0)
        sheet_caution(sheet, "this is the low end of the range, so a lower value may cost less");
}

void add_least_cost_facts(struct sheet *sheet, const json_t *plan)
{
    enum sheet_section before = sheet_section(sheet, SECTION_ANSWER);
    sheet_fact(sheet, "Flat range", flat_range_words(sheet, plan));
    add_ownership_facts(sheet, plan);
    add_cautions(sheet, plan);
    sheet_section(sheet, before);
}
