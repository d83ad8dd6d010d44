#include "cli/summary/sweep_choice.h"

#include <math.h>

#include "cli/summary/facts.h"
#include "cli/summary/points.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

// A setting is nearly as good as the best if its figure is higher by no more than this fraction,
// or, for a time, by no more than so many seconds. A larger cluster always waits a little less, so
// without this the answer would always be the end of the range.
#define NEARLY_AS_GOOD 0.1
#define NEGLIGIBLE_SECONDS 60

struct ranking {
    struct sheet *sheet;
    const json_t *sweep;
    const json_t *points;
    const char *figure; // lower is better
    const char *label;

    // Of the points that have jobs to measure.
    const json_t *lowest;
    const json_t *highest;

    // Of the points that also do the work; NULL if there is none.
    const json_t *best;
};

static double value_at(const struct ranking *ranking, const json_t *point)
{
    return figure_get(point, ranking->figure);
}

static const char *text_at(const struct ranking *ranking, const json_t *point)
{
    return figure_text(ranking->sheet, point, ranking->figure);
}

// Losing work is a cheap way to short waits.
static bool is_eligible(const json_t *point)
{
    return summary_has_jobs(point) && !point_loses_work(point);
}

static struct ranking rank(struct sheet *sheet, const json_t *sweep)
{
    struct ranking ranking = {
        .sheet = sheet,
        .sweep = sweep,
        .points = json_object_get(sweep, "points"),
        .figure = names_at(figures_shown_for(study_topic_of(sweep)), 0),
    };
    ranking.label = figure_label(&sheet->arena, ranking.figure);

    size_t index;
    const json_t *point;
    json_array_foreach (ranking.points, index, point) {
        if (!summary_has_jobs(point))
            continue;

        double value = value_at(&ranking, point);
        if (!ranking.lowest || value < value_at(&ranking, ranking.lowest))
            ranking.lowest = point;
        if (!ranking.highest || value > value_at(&ranking, ranking.highest))
            ranking.highest = point;
        if (is_eligible(point) && (!ranking.best || value < value_at(&ranking, ranking.best)))
            ranking.best = point;
    }
    return ranking;
}

// Whether every point was compared with the first, and differs from it by no more than the noise.
static bool all_within_noise(const json_t *points, const char *figure)
{
    const json_t *first_set = json_object_get(json_array_get(points, 0), "set");
    for (size_t index = 1; index < json_array_size(points); index++) {
        const json_t *versus = json_object_get(json_array_get(points, index), "versus");
        if (!json_equal(json_object_get(versus, "set"), first_set))
            return false;

        const json_t *change = json_object_get(json_object_get(versus, "differences"), figure);
        if (!flag_is_set(change, "within_noise"))
            return false;
    }
    return true;
}

static const char *range_sentence(const struct ranking *ranking)
{
    struct sheet *sheet = ranking->sheet;
    return sheet_format(
        sheet, "The %s runs from %s (%s) to %s (%s).", ranking->label,
        text_at(ranking, ranking->lowest), qualified_point_words(sheet, ranking->lowest),
        text_at(ranking, ranking->highest), qualified_point_words(sheet, ranking->highest));
}

// How far a figure may rise above `value` before the rise matters.
static double allowance(const struct ranking *ranking, double value, double fraction)
{
    bool is_time = figure_unit_of(ranking->figure) == FIGURE_SECONDS;
    double highest = value_at(ranking, ranking->highest);

    // Where all the times are short, as at a head node, a minute is not negligible.
    double negligible = is_time ? fmin(NEGLIGIBLE_SECONDS, NEARLY_AS_GOOD * highest) : 0;
    return fmax(fraction * value, negligible);
}

// By price, and among equals by hardware, as a plan ranks its candidates.
static bool is_smaller(const json_t *point, const json_t *other)
{
    static const char *const SIZES[] = {"cluster.gpus", "cluster.cpus"};

    if (yearly_cost(point) < yearly_cost(other) || yearly_cost(point) > yearly_cost(other))
        return yearly_cost(point) < yearly_cost(other);
    for (size_t index = 0; index < LENGTH(SIZES); index++) {
        double size = figure_get(point, SIZES[index]);
        double other_size = figure_get(other, SIZES[index]);
        if (size < other_size || size > other_size)
            return size < other_size;
    }
    return false;
}

static const json_t *smallest_nearly_as_good(const struct ranking *ranking)
{
    double best_value = value_at(ranking, ranking->best);
    double bound = best_value + allowance(ranking, best_value, NEARLY_AS_GOOD);
    double rejected = figure_get(ranking->best, "jobs.rejected");

    const json_t *chosen = ranking->best;
    size_t index;
    const json_t *point;
    json_array_foreach (ranking->points, index, point) {
        bool is_nearly_as_good = is_eligible(point) && value_at(ranking, point) <= bound &&
                                 figure_get(point, "jobs.rejected") <= rejected;
        if (!is_nearly_as_good || is_smaller(chosen, point))
            continue;
        if (is_smaller(point, chosen) || value_at(ranking, point) < value_at(ranking, chosen))
            chosen = point;
    }
    return chosen;
}

static bool is_largest_cluster(const struct ranking *ranking, const json_t *chosen)
{
    bool sizes_differ = false;
    size_t index;
    const json_t *point;
    json_array_foreach (ranking->points, index, point) {
        if (is_smaller(chosen, point))
            return false;
        if (is_smaller(point, chosen))
            sizes_differ = true;
    }
    return sizes_differ;
}

// Whether the point was compared with its baseline, and could not be told from it.
static bool is_within_noise_of_baseline(const struct ranking *ranking, const json_t *point)
{
    const json_t *change = json_object_get(json_find(point, "versus.differences"), ranking->figure);
    return flag_is_set(change, "within_noise");
}

// The best of the other points that cost no more; or NULL.
static const json_t *runner_up(const struct ranking *ranking, const json_t *chosen)
{
    const json_t *next = NULL;
    size_t index;
    const json_t *point;
    json_array_foreach (ranking->points, index, point) {
        if (point == chosen || !is_eligible(point) || is_smaller(chosen, point))
            continue;
        if (!next || value_at(ranking, point) < value_at(ranking, next))
            next = point;
    }
    return next;
}

static bool intervals_overlap(const struct ranking *ranking, const json_t *point,
                              const json_t *other)
{
    double gap = fabs(value_at(ranking, point) - value_at(ranking, other));
    return gap <= half_width_of(point, ranking->figure) + half_width_of(other, ranking->figure);
}

// A paired comparison settles it where there is one. Else only the two intervals can tell.
static bool is_close_call(const struct ranking *ranking, const json_t *chosen, const json_t *next)
{
    if (value_at(ranking, chosen) == value_at(ranking, next))
        return true;
    if (json_equal(json_find(chosen, "versus.set"), json_object_get(next, "set")))
        return is_within_noise_of_baseline(ranking, chosen);
    if (json_equal(json_find(next, "versus.set"), json_object_get(chosen, "set")))
        return is_within_noise_of_baseline(ranking, next);
    return intervals_overlap(ranking, chosen, next);
}

static const json_t *choose_setting(const struct ranking *ranking)
{
    struct sheet *sheet = ranking->sheet;
    const json_t *chosen = smallest_nearly_as_good(ranking);
    const char *setting = qualified_point_words(sheet, chosen);
    if (chosen != ranking->best)
        sheet->answer =
            sheet_format(sheet, "Take %s: the %s is %s, and a larger cluster gains little.",
                         setting, ranking->label, text_at(ranking, chosen));
    else
        sheet->answer = sheet_format(sheet, "Take %s: it has the lowest %s, %s.", setting,
                                     ranking->label, text_at(ranking, chosen));

    const json_t *next = runner_up(ranking, chosen);
    if (next && is_close_call(ranking, chosen, next))
        sheet_explain(sheet, sheet_format(sheet, "With %s it is %s, which may be just as good.",
                                          point_words(sheet, next), text_at(ranking, next)));
    if (is_largest_cluster(ranking, chosen))
        sheet_explain(sheet, "That is the largest cluster tried; a goal would tell whether a "
                             "smaller one is enough.");
    return chosen;
}

// Where the one varied key makes the work harder, less of it is not a choice. What helps is to know
// how much of it the cluster takes.
static const json_t *find_bearable_load(const struct ranking *ranking)
{
    const json_t *first = json_array_get(ranking->points, 0);
    double bound = value_at(ranking, first) + allowance(ranking, value_at(ranking, first), 1);

    size_t count = 1;
    while (count < json_array_size(ranking->points)) {
        const json_t *point = json_array_get(ranking->points, count);
        if (!is_eligible(point) || value_at(ranking, point) > bound)
            break;
        count++;
    }

    struct sheet *sheet = ranking->sheet;
    const json_t *last = json_array_get(ranking->points, count - 1);
    const char *beyond = "beyond that it climbs";
    if (count == json_array_size(ranking->points))
        beyond = "that is the end of the range";
    sheet->answer =
        sheet_format(sheet, "The cluster takes up to %s, with a %s of %s; %s.",
                     point_words(sheet, last), ranking->label, text_at(ranking, last), beyond);
    return last;
}

static bool varies_only_load(const struct ranking *ranking)
{
    const json_t *sweep = ranking->sweep;
    const char *key = json_text(sweep, "along");
    if (json_array_size(json_object_get(sweep, "vary")) > 1 || key_keeps_jobs(key))
        return false;

    const json_t *first = json_array_get(ranking->points, 0);
    const json_t *last = json_array_get(ranking->points, json_array_size(ranking->points) - 1);
    return study_topic_of(sweep) == TOPIC_WAITS && key_is_ordered(sweep, key) &&
           is_eligible(first) && peak_offered_load(last) > peak_offered_load(first);
}

static bool varies_seed(const json_t *sweep)
{
    size_t index;
    const json_t *axis;
    json_array_foreach (json_object_get(sweep, "vary"), index, axis)
        if (text_is(axis, "key", "seed"))
            return true;
    return false;
}

// The answer if the settings make no difference; or NULL.
static const char *indifferent_answer(const struct ranking *ranking)
{
    struct sheet *sheet = ranking->sheet;
    if (ranking->lowest == ranking->highest)
        return sheet_format(sheet, "The %s is %s at every setting that has jobs to measure.",
                            ranking->label, text_at(ranking, ranking->lowest));

    if (all_within_noise(ranking->points, ranking->figure))
        return sheet_format(
            sheet, "The %s is about %s at every setting: the differences are within the noise.",
            ranking->label, text_at(ranking, json_array_get(ranking->points, 0)));
    return NULL;
}

const json_t *answer_without_goals(struct sheet *sheet, const json_t *sweep)
{
    struct ranking ranking = rank(sheet, sweep);
    sheet->answer = ranking.lowest ? indifferent_answer(&ranking) : NO_JOBS_ANSWER;
    if (sheet->answer)
        return NULL;

    // A seed is not a setting that anyone can choose.
    if (varies_seed(sweep)) {
        sheet->answer = range_sentence(&ranking);
        return NULL;
    }

    const json_t *chosen = NULL;
    if (!ranking.best)
        sheet->answer = "Take none of these settings: each loses over 1% of the work.";
    else if (varies_only_load(&ranking))
        chosen = find_bearable_load(&ranking);
    else
        chosen = choose_setting(&ranking);
    sheet_explain(sheet, range_sentence(&ranking));
    return chosen;
}
