// The part of a stress test's sheet that is about its ramp: the highest level that held, what gave
// way above it, and a table of the steps.
#include "cli/summary/command_sheets.h"

#include <math.h>

#include "cli/summary/stress_stages.h"
#include "cli/summary/stress_words.h"
#include "cli/summary/words.h"

static const struct {
    const char *title;
    const char *figure;
} COLUMNS[] = {
    {"submit p50", .figure = "requests.submit.latency.p50"},
    {"p99", .figure = "requests.submit.latency.p99"},
    {"status p99", .figure = "requests.status.latency.p99"},
    {"list p99", .figure = "requests.list.latency.p99"},
    {"start p95", .figure = "time_to_running.p95"},
    {"live", .figure = "live"},
    {"stored", .figure = "stored"},
};

// Whether the steps were also judged by how many of their jobs started in time.
static bool steps_count_starts(const json_t *summary)
{
    const json_t *first_step = json_array_get(json_find(summary, "ramp.steps"), 0);
    return json_object_get(first_step, "starts") != NULL;
}

static const char *step_verdict(const json_t *step)
{
    if (flag_is_set(step, "held"))
        return "held";
    if (flag_is_set(step, "void"))
        return "void";
    return "missed";
}

static void add_step_row(struct sheet *sheet, const json_t *summary, const json_t *step)
{
    bool is_limit = figure_get(step, "level") == figure_get(summary, "ramp.limit");
    sheet_row(sheet, is_limit && !step_is_repeat(step));

    const char *unit = text_is(summary, "ramp.axis", "rate") ? "/s" : "";
    const char *again = step_is_repeat(step) ? " again" : "";
    sheet_cell(sheet,
               sheet_format(sheet, "%s%s%s", figure_text(sheet, step, "level"), unit, again));
    sheet_cell(sheet, step_verdict(step));

    if (steps_count_starts(summary))
        sheet_cell(sheet, sheet_format(sheet, "%s/%s", figure_text(sheet, step, "starts.started"),
                                       figure_text(sheet, step, "starts.jobs")));
    for (size_t column = 0; column < LENGTH(COLUMNS); column++)
        sheet_cell(sheet, figure_text(sheet, step, COLUMNS[column].figure));
}

static void add_steps_table(struct sheet *sheet, const json_t *summary)
{
    const json_t *steps = json_find(summary, "ramp.steps");
    if (json_array_size(steps) == 0)
        return;

    sheet_table(sheet, 2);
    sheet_cell(sheet, "level");
    sheet_cell(sheet, "goals");
    if (steps_count_starts(summary))
        sheet_cell(sheet, "started");
    for (size_t column = 0; column < LENGTH(COLUMNS); column++)
        sheet_cell(sheet, COLUMNS[column].title);

    for (size_t index = 0; index < json_array_size(steps); index++)
        add_step_row(sheet, summary, json_array_get(steps, index));
    sheet_gap(sheet);
}

// The step at which the head gave way, or NULL.
static const json_t *failed_step(const json_t *summary)
{
    double failed_at = figure_get(summary, "ramp.failed_at");
    size_t index;
    const json_t *step;
    json_array_foreach (json_find(summary, "ramp.steps"), index, step)
        if (figure_get(step, "level") == failed_at)
            return step;
    return NULL;
}

static const char *limit_sentence(struct sheet *sheet, const json_t *summary)
{
    double limit = figure_get(summary, "ramp.limit");
    if (isnan(limit))
        return "No level held.";

    struct phrase level = level_words(json_object_get(summary, "ramp"), limit);
    if (failed_step(summary))
        return sheet_format(sheet, "The head held %s.", level.text);
    return sheet_format(sheet, "The head held %s, the most that was tried.", level.text);
}

static const char *failure_words(struct sheet *sheet, const json_t *step)
{
    if (flag_is_set(step, "void"))
        return "the load generator fell behind, so the head may take more";
    return shortfalls_words(&sheet->arena, step);
}

// What to do if it was not the head that gave way; or NULL.
static const char *remedy_words(const json_t *summary)
{
    static const struct wording REMEDIES[] = {
        {"cluster", .words = "shorten the jobs with --speed, or make them smaller"},
        {"rejections", .words = "send only jobs that can run on its cluster"},
        {"limit", .words = "test as a user, or in a queue, without that limit"},
    };
    return wording_find(NAMES(REMEDIES), json_text(summary, "ramp.bound_by"));
}

// Why the search ended before it was done; or NULL.
static const char *halt_words(const json_t *summary)
{
    static const struct wording HALTS[] = {
        {"max_jobs", .words = "the next step would have exceeded --max-jobs"},
        {"max_time", .words = "the next step would have exceeded --max-time"},
        {"interrupted", .words = "it was interrupted"},
        {"cleanup", .words = "the last step's jobs could not be removed"},
    };
    if (text_is(summary, "ramp.halted_by", "max_time") &&
        flag_is_set(summary, "token_sets_max_time"))
        return "the token would not have lasted for another step and the clean-up";
    return wording_find(NAMES(HALTS), json_text(summary, "ramp.halted_by"));
}

static void explain_limit(struct sheet *sheet, const json_t *summary)
{
    const json_t *failure = failed_step(summary);
    if (failure)
        sheet_explain(sheet, sheet_format(sheet, "At %s, %s.", figure_text(sheet, failure, "level"),
                                          failure_words(sheet, failure)));
    if (failure && !json_find(failure, "starts.stage"))
        explain_slowest_stage(sheet, failure);

    const char *remedy = remedy_words(summary);
    if (remedy)
        sheet_explain(sheet, sheet_format(sheet, "The head may take more: %s.", remedy));

    const char *halt = halt_words(summary);
    if (halt)
        sheet_explain(sheet, sheet_format(sheet, "The search ended because %s.", halt));

    const json_t *recovered = json_find(summary, "ramp.recovered");
    if (json_is_true(recovered))
        sheet_explain(sheet, "Afterwards the head recovered.");
    else if (json_is_false(recovered))
        sheet_explain(sheet, "Afterwards the head did not recover.");
}

static void add_goals_fact(struct sheet *sheet, const json_t *summary)
{
    const char *goals = goals_words(&sheet->arena, json_object_get(summary, "ramp"));
    const char *pile_up = steps_count_starts(summary) ? ", no pile-up of jobs" : "";
    const char *text = sheet_format(
        sheet, "for %s at each level: %s, with no other errors%s and no audit findings",
        figure_text(sheet, summary, "ramp.hold"), goals, pile_up);
    sheet_fact(sheet, "Goals", text);
}

void sheet_add_ramp(struct sheet *sheet, const json_t *summary)
{
    sheet->answer = limit_sentence(sheet, summary);
    explain_limit(sheet, summary);
    add_goals_fact(sheet, summary);
    add_steps_table(sheet, summary);
}
