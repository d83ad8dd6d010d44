#include "cli/summary/parts.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

static const char *sets_words(struct sheet *sheet, const json_t *sets, const json_t *except)
{
    const char *text = "";
    size_t index;
    const json_t *set;
    json_array_foreach (sets, index, set)
        if (!json_equal(set, except))
            text =
                say(sheet, "%s%s%s", text, *text ? "; " : "", set_words(&sheet->arena, set, NULL));
    return text;
}

// " (24 GPUs)": those of the nodes that the answer names.
static const char *gpus_words(struct sheet *sheet, const json_t *summary, const json_t *best)
{
    double named = json_figure(summary, "answer.gpus");
    double all = json_figure(best, "cluster.gpus");
    if (named > 0)
        return say(sheet, " (%s)", human_count(named, "GPU").text);
    if (isnan(named) && all > 0 && fnmatch("cluster.*", json_text(summary, "along"), 0) == 0)
        return say(sheet, " (%s in the whole cluster)", human_count(all, "GPU").text);
    return "";
}

static const char *answer_of(struct sheet *sheet, const json_t *summary, const json_t *best)
{
    const json_t *set = json_object_get(best, "set");
    const char *key = json_text(summary, "along");
    const char *goals = goals_words(&sheet->arena, best);
    const char *size = gpus_words(sheet, summary, best);
    if (json_object_size(set) > 1)
        return say(sheet, "The %s way to keep %s is %s%s.",
                   json_figure(best, "cluster.price_per_hour") > 0 ? "cheapest" : "smallest", goals,
                   set_words(&sheet->arena, set, NULL), size);
    if (fnmatch("cluster.*.nodes", key, 0) == 0)
        return say(sheet, "It takes %s%s to keep %s.", set_words(&sheet->arena, set, NULL), size,
                   goals);
    return say(sheet, "The smallest value of %s that keeps %s is %s%s.", key, goals,
               value_words(&sheet->arena, json_object_get(set, key)), size);
}

static void facts_of_goals(struct sheet *sheet, const json_t *answer, const json_t *best)
{
    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(best, "goals"), index, goal) {
        const char *text =
            say(sheet, "%s: %s", json_text(goal, "goal"), verdict_words(sheet, best, goal));
        sheet_fact(sheet, "Goal met", text);
        const json_t *fresh = json_array_get(json_object_get(answer, "fresh_goals"), index);
        text = isnan(json_figure(goal, "margin"))
                   ? "none"
                   : say(sheet, "%s of the bound", human_percent(json_figure(goal, "margin")).text);
        if (fresh)
            text = say(
                sheet, "%s; on fresh seeds the figure is %s", text,
                human_figure(figure_unit_of(json_text(goal, "figure")), json_figure(fresh, "value"))
                    .text);
        sheet_fact(sheet, "Margin", text);
    }
}

static const char *growth_words(struct sheet *sheet, const json_t *answer)
{
    double growth = json_figure(answer, "growth");
    if (isnan(growth))
        return "not known: listed jobs that arrive at once cannot arrive any faster";
    if (growth == 0)
        return "none: a workload 1% larger misses a goal";
    return say(sheet, "the workload can grow by %s %s before a goal is missed",
               json_is_true(json_object_get(answer, "growth_is_at_least")) ? "over" : "about",
               human_percent(growth).text);
}

static bool any_within_noise(const json_t *goals)
{
    for (size_t index = 0; index < json_array_size(goals); index++)
        if (json_is_true(json_object_get(json_array_get(goals, index), "within_noise")))
            return true;
    return false;
}

static void facts_of_doubts(struct sheet *sheet, const json_t *summary, const json_t *best)
{
    const json_t *answer = json_object_get(summary, "answer");
    const json_t *unconfirmed = json_object_get(answer, "unconfirmed");
    const char *failing = sets_words(sheet, json_object_get(answer, "larger_that_fail"), NULL);
    if (!json_is_true(json_object_get(best, "random")))
        sheet_fact(sheet, "Caution",
                   "these jobs are fixed, as a trace's are, so this is exact for them alone. "
                   "It cannot show how another month would differ, or how people would submit to "
                   "another cluster");
    else if (json_figure(summary, "replications") == 1)
        sheet_fact(sheet, "Caution",
                   "this rests on one draw of the workload, and one more to confirm it; add "
                   "--replications 20");
    if (any_within_noise(json_object_get(best, "goals")) ||
        any_within_noise(json_object_get(answer, "fresh_goals")))
        sheet_fact(sheet, "Caution",
                   "the margin is within the noise; take the next size up, or add replications");
    if (json_is_object(unconfirmed))
        sheet_fact(sheet, "Caution",
                   say(sheet, "a close call: the goals held at %s, but not on fresh seeds",
                       set_words(&sheet->arena, unconfirmed, NULL)));
    if (*failing)
        sheet_fact(sheet, "Caution",
                   say(sheet, "more is not always better here: a goal is missed at %s", failing));
    if (json_is_true(json_object_get(answer, "is_lowest_tried")))
        sheet_fact(sheet, "Caution", "this is the low end of the range, so less may do");
    if (json_figure(best, "overloaded") > 0)
        sheet_fact(
            sheet, "Caution",
            "this cluster is overloaded, and meets the goals only because the jobs stop arriving");
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(best, "set"), key, value)
        if (!key_keeps_jobs(key) && strcmp(key, json_text(summary, "along")) != 0)
            sheet_fact(
                sheet, "Caution",
                say(sheet,
                    "%s changes the jobs, so the answer is for the easiest; see \"Also enough\"",
                    key));
}

static void facts_of_best(struct sheet *sheet, const json_t *summary, const json_t *best)
{
    const json_t *answer = json_object_get(summary, "answer");
    sheet_fact(sheet, "Cluster", cluster_words(sheet, best));
    fact_policy(sheet, best);
    sheet_fact(sheet, "Offered load", load_words(sheet, best));
    facts_of_goals(sheet, answer, best);
    if (json_figure(best, "lost_work.total") > 0)
        sheet_fact(sheet, "Work lost", lost_work_words(sheet, best));
    sheet_fact(sheet, "Use", shares_words(sheet, best, "utilization"));
    if (json_figure(best, "cost") > 0)
        sheet_fact(sheet, "Cost",
                   say(sheet, "%s an hour, or %s for the %s measured",
                       figure_phrase(best, "cluster.price_per_hour").text,
                       figure_phrase(best, "cost").text,
                       human_duration(json_figure(best, "cost") /
                                      json_figure(best, "cluster.price_per_hour") * 3600)
                           .text));
    sheet_fact(sheet, "Room to grow", growth_words(sheet, answer));
    const char *others =
        sets_words(sheet, json_object_get(summary, "candidates"), json_object_get(best, "set"));
    if (*others)
        sheet_fact(sheet, "Also enough", others);
    facts_of_doubts(sheet, summary, best);
}

// What the answer leaves undone: too little to rule it out, or allowed by a goal.
static const char *losses_words(struct sheet *sheet, const json_t *best)
{
    const char *text = "";
    double rejected = json_figure(best, "jobs.rejected");
    if (rejected > 0)
        text = say(sheet,
                   " But that leaves out %s that it cannot run at all; widen the range if they "
                   "must run.",
                   human_count(rejected, "job").text);
    if (json_figure(best, "jobs.failed") >= 1)
        text = say(sheet, "%s But %s of %s fail there; add --goal 'jobs.failed<1' if none may.",
                   text, figure_phrase(best, "jobs.failed").text,
                   human_count(json_figure(best, "jobs.submitted"), "job").text);
    return text;
}

// The point that loses least, of those that lose too much; the largest among equals. NULL if it was
// not for their losses that the points fell short.
static const json_t *least_losing_point(const json_t *points)
{
    const json_t *least = NULL;
    bool all_lose = true;
    bool any_meets_goals = false;
    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (!point_loses_work(point)) {
            all_lose = false;
            continue;
        }
        any_meets_goals |= strcmp(json_text(point, "shortfall"), "lost_work") == 0;
        if (!least ||
            json_figure(point, "lost_work.total") <= json_figure(least, "lost_work.total"))
            least = point;
    }
    return all_lose || any_meets_goals ? least : NULL;
}

static const char *no_answer_words(struct sheet *sheet, const json_t *points)
{
    bool any_jobs = false;
    for (size_t index = 0; index < json_array_size(points); index++)
        any_jobs |= summary_has_jobs(json_array_get(points, index));
    if (!any_jobs)
        return NO_JOBS_ANSWER;

    const char *goals = goals_words(&sheet->arena, json_array_get(points, 0));
    const json_t *losing = least_losing_point(points);
    if (!losing)
        return say(sheet, "No value that was tried keeps %s; widen the range, or ease the goals.",
                   goals);
    return say(sheet,
               "No value that was tried keeps %s and does 99%% of the work: with %s, %s. A `run` "
               "there says why. Widen the range, or allow the loss with a goal on lost_work.total.",
               goals, set_words(&sheet->arena, json_object_get(losing, "set"), NULL),
               lost_work_words(sheet, losing));
}

void view_plan(struct sheet *sheet, const json_t *summary)
{
    const json_t *best = view_best_point(summary);
    if (best) {
        sheet->answer =
            say(sheet, "%s%s", answer_of(sheet, summary, best), losses_words(sheet, best));
        facts_of_best(sheet, summary, best);
    } else {
        sheet->answer = no_answer_words(sheet, json_object_get(summary, "points"));
    }
    table_of_points(sheet, summary);
}
