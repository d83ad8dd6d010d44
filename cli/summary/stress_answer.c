#include "cli/summary/stress_answer.h"

#include <string.h>

#include "cli/summary/stress_words.h"
#include "cli/summary/words.h"

static bool has_fault(const json_t *summary, const char *name)
{
    size_t index;
    const json_t *fault;
    json_array_foreach (json_object_get(summary, "faults"), index, fault)
        if (json_is_string(fault) && strcmp(json_string_value(fault), name) == 0)
            return true;
    return false;
}

void explain_oddities(struct sheet *sheet, const json_t *summary)
{
    // Each sentence has the count of jobs between `before` and `after`.
    static const struct oddity {
        const char *figure;
        const char *before;
        const char *after;
    } ODDITIES[] = {
        {"oddities.stopped_by_others", .before = "Somebody else stopped ", .after = "."},
        {"oddities.ended_early", .before = "The head reported ", .after = " as complete too soon."},
        {"oddities.ignored_stops", .before = "The head let ",
         .after = " run on after agreeing to a stop."},
        {"oddities.went_backwards", .before = "The head took ",
         .after = " back to an earlier state."},
        {"cleanup.undeleted", .before = "The head would not delete ", .after = "."},
    };

    for (size_t index = 0; index < LENGTH(ODDITIES); index++) {
        const struct oddity *oddity = &ODDITIES[index];
        if (figure_get(summary, oddity->figure) > 0)
            sheet_explain(sheet, sheet_format(sheet, "%s%s%s", oddity->before,
                                              count_text(sheet, summary, oddity->figure, "job"),
                                              oddity->after));
    }

    // Where they are a fault, the answer has told of them.
    if (figure_get(summary, "jobs.blocked") > 0 && !has_fault(summary, "jobs.blocked"))
        sheet_explain(sheet,
                      sheet_format(sheet, "A quota or another rule kept %s from making pods.",
                                   count_text(sheet, summary, "jobs.blocked", "job")));

    // A job whose submit failed counts as rejected too, but is reported as an error.
    double failed_submits = figure_get(summary, "requests.submit.errors") +
                            figure_get(summary, "requests.submit.timeouts");
    failed_submits += json_number_value(json_find(summary, "requests.submit.throttled"));
    double rejected = figure_get(summary, "jobs.rejected") - failed_submits;
    if (rejected > 0)
        sheet_explain(
            sheet, sheet_format(sheet, "The head rejected %s that could never run on its cluster.",
                                human_count(rejected, "job").text));

    if (figure_get(summary, "silent_time") > 0)
        sheet_explain(sheet, sheet_format(sheet, "The head gave no good answer in the last %s.",
                                          figure_text(sheet, summary, "silent_time")));
}

static const char *held_answer(struct sheet *sheet, const json_t *summary)
{
    const char *extent = text_is(summary, "ending", "finished") ? "" : " as far as the test went";
    const char *text = sheet_format(sheet, "The head held%s: it answered 99%% of %s within %s",
                                    extent, count_text(sheet, summary, "jobs.submitted", "submit"),
                                    figure_text(sheet, summary, "requests.submit.latency.p99"));

    if (figure_get(summary, "jobs.pending") > 0)
        return sheet_format(sheet, "%s, but %s had not started.", text,
                            count_text(sheet, summary, "jobs.pending", "job"));
    if (figure_get(summary, "time_to_running.count") > 0)
        return sheet_format(sheet, "%s, and 95%% of the jobs waited at most %s.", text,
                            figure_text(sheet, summary, "time_to_running.p95"));
    return sheet_format(sheet, "%s.", text);
}

// Whether the test has faults, and the cluster's own rules are behind all of them.
static bool has_failed_by_limits(const json_t *summary)
{
    const json_t *troubles = json_object_get(summary, "troubles");
    size_t index;
    const json_t *trouble;
    json_array_foreach (troubles, index, trouble)
        if (!text_is(trouble, "points_to", "limit"))
            return false;
    return json_array_size(troubles) > 0 && json_array_size(json_object_get(summary, "faults")) > 0;
}

const char *stress_answer(struct sheet *sheet, const json_t *summary)
{
    if (figure_get(summary, "generator.shortages") > 0)
        return "This run is void: this machine ran out of ports or files, so not all of the load "
               "went out.";
    if (text_is(summary, "generator.pace", "in_doubt"))
        return sheet_format(sheet,
                            "This run is void: the load generator stalled, so the load went out up "
                            "to %s late, and that may have decided the verdict.",
                            figure_text(sheet, summary, "generator.lag.max"));
    if (flag_is_set(summary, "generator.saturated"))
        return sheet_format(
            sheet,
            "This run is void: the load went out up to %s late, so it is not the load that "
            "was planned.",
            figure_text(sheet, summary, "generator.lag.max"));

    bool sent_jobs = figure_get(summary, "jobs.submitted") > 0;
    if (!sent_jobs)
        return "No job was sent, so there is nothing to judge.";

    const char *shortfalls = shortfalls_words(&sheet->arena, summary);
    if (!*shortfalls)
        return held_answer(sheet, summary);

    const char *failure = "The head did not hold";
    if (has_failed_by_limits(summary))
        failure = "The cluster's rules kept the load out";

    const char *headline = sheet_format(sheet, "%s: %s.", failure, shortfalls);
    if (strlen(headline) <= MAX_HEADLINE_LENGTH)
        return headline;
    sheet_explain(sheet, sheet_format(sheet, "In this test, %s.", shortfalls));
    return sheet_format(sheet, "%s.", failure);
}
