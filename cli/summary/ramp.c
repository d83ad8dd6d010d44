#include "cli/summary/parts.h"

#include <math.h>
#include <string.h>

static const char *const COLUMNS[][2] = {{"submit p50", "requests.submit.latency.p50"},
                                         {"p99", "requests.submit.latency.p99"},
                                         {"status p99", "requests.status.latency.p99"},
                                         {"list p99", "requests.list.latency.p99"},
                                         {"start p95", "time_to_running.p95"},
                                         {"live", "live"},
                                         {"stored", "stored"}};

static bool has_starts(const json_t *ramp)
{
    return json_object_get(json_array_get(json_object_get(ramp, "steps"), 0), "starts");
}

static const char *started_words(struct sheet *sheet, const json_t *step)
{
    return say(sheet, "%s/%s", figure_phrase(step, "starts.started").text,
               figure_phrase(step, "starts.jobs").text);
}

static void table_of_steps(struct sheet *sheet, const json_t *ramp)
{
    sheet_table(sheet, 2);
    sheet_cell(sheet, "level");
    sheet_cell(sheet, "goals");
    if (has_starts(ramp))
        sheet_cell(sheet, "started");
    for (size_t column = 0; column < LENGTH(COLUMNS); column++)
        sheet_cell(sheet, COLUMNS[column][0]);
    size_t index;
    const json_t *step;
    json_array_foreach (json_object_get(ramp, "steps"), index, step) {
        bool held = json_is_true(json_object_get(step, "held"));
        bool is_again = strcmp(json_text(step, "phase"), "again") == 0;
        sheet_row(sheet, !is_again && json_figure(step, "level") == json_figure(ramp, "limit"));
        sheet_cell(sheet, say(sheet, "%s%s%s", figure_phrase(step, "level").text,
                              strcmp(json_text(ramp, "axis"), "rate") == 0 ? "/s" : "",
                              is_again ? " again" : ""));
        sheet_cell(sheet, held                                          ? "held"
                          : json_is_true(json_object_get(step, "void")) ? "void"
                                                                        : "missed");
        if (has_starts(ramp))
            sheet_cell(sheet, started_words(sheet, step));
        for (size_t column = 0; column < LENGTH(COLUMNS); column++)
            sheet_cell(sheet, figure_phrase(step, COLUMNS[column][1]).text);
    }
    sheet_gap(sheet);
}

static const json_t *failed_step(const json_t *ramp)
{
    size_t index;
    const json_t *step;
    json_array_foreach (json_object_get(ramp, "steps"), index, step)
        if (json_figure(step, "level") == json_figure(ramp, "failed_at"))
            return step;
    return NULL;
}

static const char *halt_words(const json_t *summary)
{
    static const char *const HALTS[][2] = {
        {"max_jobs", "the next step would have passed --max-jobs"},
        {"max_time", "the next step would have passed --max-time"},
        {"interrupted", "it was interrupted"},
        {"cleanup", "the last step's jobs could not be removed"}};
    const char *name = json_text(summary, "ramp.halted_by");
    if (strcmp(name, "max_time") == 0 &&
        json_is_true(json_object_get(summary, "token_sets_max_time")))
        return "the token would not have lasted for another step and the clean-up";
    uint32_t halt = names_find(NAMES(HALTS), name);
    return halt == NO_INDEX ? NULL : HALTS[halt][1];
}

// What to do where it was not the head that gave way; or NULL.
static const char *remedy_of(const json_t *ramp)
{
    static const char *const REMEDIES[][2] = {
        {"cluster", "The head may take more: shorten the jobs with --speed, or make them smaller."},
        {"rejections", "The head may take more: send only jobs that can run on its cluster."},
        {"limit", "The head may take more: test as a user, or in a queue, without that limit."}};
    uint32_t bound = names_find(NAMES(REMEDIES), json_text(ramp, "bound_by"));
    return bound == NO_INDEX ? NULL : REMEDIES[bound][1];
}

static const char *answer_of(struct sheet *sheet, const json_t *summary)
{
    const json_t *ramp = json_object_get(summary, "ramp");
    const json_t *failure = failed_step(ramp);
    const json_t *recovered = json_object_get(ramp, "recovered");
    double limit = json_figure(ramp, "limit");
    const char *text = isnan(limit)
                           ? "No level held."
                           : say(sheet, "The head held %s%s.", level_words(ramp, limit).text,
                                 failure ? "" : ", the most that was tried");
    if (failure)
        text = say(sheet, "%s At %s, %s.", text, figure_phrase(failure, "level").text,
                   json_is_true(json_object_get(failure, "void"))
                       ? "the load generator fell behind, so the head may take more"
                       : shortfalls_words(&sheet->arena, failure));
    if (remedy_of(ramp))
        text = say(sheet, "%s %s", text, remedy_of(ramp));
    if (halt_words(summary))
        text = say(sheet, "%s The search ended as %s.", text, halt_words(summary));
    if (json_is_boolean(recovered))
        text = say(sheet, "%s Afterwards the head %s.", text,
                   json_is_true(recovered) ? "recovered" : "did not recover");
    return text;
}

void view_ramp(struct sheet *sheet, const json_t *summary)
{
    const json_t *ramp = json_object_get(summary, "ramp");
    sheet->answer = answer_of(sheet, summary);
    sheet_fact(sheet, "Goals",
               say(sheet, "%s; and no other errors%s or findings, over %s",
                   goals_words(&sheet->arena, ramp), has_starts(ramp) ? ", pile-up" : "",
                   human_duration(json_figure(ramp, "hold")).text));
    if (json_array_size(json_object_get(ramp, "steps")) > 0)
        table_of_steps(sheet, ramp);
}
