// The sheet of a comparison: the decision, the table of options, and what the decision rests on.
#include "cli/summary/compare.h"

#include <math.h>

#include "cli/summary/words.h"
#include "cli/summary/worst_served.h"

// The page has room for so many.
enum { MAX_SPEED_FACTS = 3 };

static void add_lifespan_figure(struct sheet *sheet, const json_t *comparison, const json_t *best)
{
    const char *lifespan = lifespan_words(sheet, best);
    if (!*lifespan)
        return;

    const char *remark =
        sheet_format(sheet, "at %s growth a year",
                     human_percent(figure_get(comparison, "growth_per_year")).text);
    if (option_ends_overloaded(best))
        remark = "at most: it is overloaded before then";
    sheet_key_figure(sheet, "Lasts", lifespan, remark);
}

static void add_cost_figure(struct sheet *sheet, const json_t *best, const json_t *as_is)
{
    double extra = round(figure_get(best, "cost_per_year") - figure_get(as_is, "cost_per_year"));
    if (extra == 0 || isnan(extra))
        return;

    const char *remark = json_object_get(best, "over_horizon") ? "a year now" : "a year";
    if (figure_get(best, "purchase") > 0)
        remark = sheet_format(sheet, "%s, with the purchase", remark);

    // Rent depends on the jobs.
    const json_t *change = json_find(best, "versus.differences.cost_per_year");
    const json_t *high = json_array_get(json_object_get(change, "ci95"), 1);
    double half_width = round(json_number_value(high) - json_number_at(change, "mean"));
    if (high && half_width > 0)
        remark = sheet_format(sheet, "+/- %s, %s", money_text(sheet, half_width), remark);
    sheet_key_figure(sheet, extra > 0 ? "Added cost" : "Saving", money_text(sheet, fabs(extra)),
                     remark);
}

static void add_key_figures(struct sheet *sheet, const json_t *comparison, const json_t *best)
{
    const json_t *as_is = option_as_is(comparison);
    if (any_option_has(comparison, "purchase")) {
        double budget = figure_get(comparison, "budget");
        const char *remark = "";
        if (!isnan(budget))
            remark = sheet_format(sheet, "of a budget of %s", money_text(sheet, budget));
        sheet_key_figure(sheet, "Purchase", figure_text(sheet, best, "purchase"), remark);
    }

    const char *figure = judged_figure(comparison, 0);
    const char *remark = "";
    if (best != as_is)
        remark = sheet_format(sheet, "%s as it is", figure_phrase(as_is, figure).text);
    sheet_key_figure(sheet, figure_title(&sheet->arena, figure),
                     sheet_format(sheet, "%s", figure_phrase(best, figure).text), remark);

    add_lifespan_figure(sheet, comparison, best);

    add_cost_figure(sheet, best, as_is);
}

// "40% slower" or "2.5 times as fast".
static const char *speed_error_words(struct sheet *sheet, double factor)
{
    if (factor < 1)
        return sheet_format(sheet, "%s slower", human_percent(1 - factor).text);
    if (factor < 2)
        return sheet_format(sheet, "%s faster", human_percent(factor - 1).text);
    return sheet_format(sheet, "%s times as fast", human_number(factor).text);
}

// `side` is the margin's `slower` or `faster`. The words are empty if the choice holds all the way.
static const char *flip_words(struct sheet *sheet, const json_t *side)
{
    double factor = figure_in(side, "speed_margins[].*", "flips");
    if (isnan(factor))
        return "";

    const char *best = chosen_name(side, "best");
    const char *outcome = "no option would be good enough";
    if (best)
        outcome = sheet_format(sheet, "%s would be best", option_words(sheet, best));
    return sheet_format(sheet, "if it is %s, %s", speed_error_words(sheet, factor), outcome);
}

// The pool's name, and its option if the name stands for other hardware in another.
static const char *margin_name(struct sheet *sheet, const json_t *comparison, const json_t *margin)
{
    const char *pool = json_text(margin, "pool");
    size_t index;
    const json_t *other;
    json_array_foreach (json_object_get(comparison, "speed_margins"), index, other)
        if (other != margin && text_is(other, "pool", pool))
            return sheet_format(sheet, "%s in %s", pool,
                                option_words(sheet, json_text(margin, "option")));
    return pool;
}

static const char *margin_words(struct sheet *sheet, const json_t *comparison, const json_t *margin)
{
    const char *name = margin_name(sheet, comparison, margin);
    const json_t *slower = json_object_get(margin, "slower");
    const json_t *faster = json_object_get(margin, "faster");
    const char *flips =
        words_join(&sheet->arena, flip_words(sheet, slower), "; ", flip_words(sheet, faster));
    if (*flips)
        return sheet_format(sheet, "%s: against the speed assumed, %s", name, flips);

    const char *outcome = "no option is good enough";
    if (chosen_name(comparison, "best"))
        outcome = "the choice is the same";
    return sheet_format(sheet, "%s: %s from %s to %s as assumed", name, outcome,
                        speed_error_words(sheet, figure_in(slower, "speed_margins[].*", "holds")),
                        speed_error_words(sheet, figure_in(faster, "speed_margins[].*", "holds")));
}

static bool margin_flips(const json_t *margin)
{
    return json_is_number(json_find(margin, "slower.flips")) ||
           json_is_number(json_find(margin, "faster.flips"));
}

// Those that flip come first, so that they are the last to be left to the details.
static void add_speed_facts(struct sheet *sheet, const json_t *comparison)
{
    static const bool FLIPS_IN_ORDER[] = {true, false};

    enum sheet_section section = sheet->section;
    size_t count = 0;
    for (size_t round = 0; round < LENGTH(FLIPS_IN_ORDER); round++) {
        size_t index;
        const json_t *margin;
        json_array_foreach (json_object_get(comparison, "speed_margins"), index, margin) {
            if (margin_flips(margin) != FLIPS_IN_ORDER[round])
                continue;
            if (count == MAX_SPEED_FACTS)
                sheet_section(sheet, SECTION_DETAILS);
            sheet_fact(sheet, "Speed margin", margin_words(sheet, comparison, margin));
            count++;
        }
    }
    sheet_section(sheet, section);
}

static void add_worst_served_fact(struct sheet *sheet, const json_t *comparison, const char *name)
{
    const char *figure = judged_figure(comparison, 0);
    const char *words = worst_served_words(sheet, option_named(comparison, name), figure);
    if (*words)
        sheet_fact(sheet, "Worst served",
                   sheet_format(sheet, "with %s, %s", option_words(sheet, name), words));
}

void sheet_add_compare(struct sheet *sheet, const json_t *comparison)
{
    add_compare_answer(sheet, comparison);

    sheet_section(sheet, SECTION_ASSUMPTIONS);
    add_compare_assumptions(sheet, comparison);

    const char *best = chosen_name(comparison, "best");
    sheet_section(sheet, SECTION_ANSWER);
    if (best)
        add_key_figures(sheet, comparison, option_named(comparison, best));
    add_options_table(sheet, comparison);
    const char *best_or_nearest = best ? best : chosen_name(comparison, "nearest");
    if (best_or_nearest)
        add_worst_served_fact(sheet, comparison, best_or_nearest);
    add_speed_facts(sheet, comparison);
    add_compare_cautions(sheet, comparison);

    sheet_section(sheet, SECTION_APPENDIX);
    add_options_details(sheet, comparison);
    sheet_section(sheet, SECTION_BODY);
}
