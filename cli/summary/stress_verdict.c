#include "cli/summary/stress_verdict.h"

#include <time.h>

#include "cli/summary/words.h"

// In seconds since 1970. A later start comes from a damaged summary.
#define MAX_START 1e11

bool stress_has_passed(const json_t *summary)
{
    const json_t *ramp = json_object_get(summary, "ramp");
    if (!ramp)
        return flag_is_set(summary, "held");

    bool has_left_jobs = figure_get(summary, "audit.left_behind") > 0;
    return json_is_number(json_object_get(ramp, "limit")) &&
           !json_is_false(json_object_get(ramp, "recovered")) && !has_left_jobs;
}

static void set_outcome(struct sheet *sheet, const json_t *summary)
{
    // A test that says nothing about the head has neither passed nor failed.
    if (summary_is_void(summary) || figure_get(summary, "jobs.submitted") == 0) {
        sheet->outcome_word = "No verdict";
    } else if (!stress_has_passed(summary)) {
        sheet->outcome = OUTCOME_BAD;
        sheet->outcome_word = "Failed";
    } else if (text_is(summary, "ending", "interrupted")) {
        sheet->outcome_word = "Interrupted";
    } else {
        sheet->outcome = OUTCOME_GOOD;
        sheet->outcome_word = "Passed";
    }
}

static void set_date(struct sheet *sheet, const json_t *summary)
{
    double start = json_number_at(summary, "started_at");
    bool is_known = start > 0 && start < MAX_START;
    if (!is_known)
        return;

    time_t time = (time_t)start;
    struct tm clock;
    gmtime_r(&time, &clock);
    sheet->date = sheet_format(sheet, "%s, %02d:%02d UTC", day_phrase(time).text, clock.tm_hour,
                               clock.tm_min);
}

static void add_failed_calls(struct sheet *sheet, const json_t *summary)
{
    double calls = 0;
    double failures = 0;
    double throttled = 0;
    const char *kind;
    const json_t *figures;
    json_object_foreach (json_object_get(summary, "requests"), kind, figures) {
        calls += json_number_at(figures, "count");
        failures += json_number_at(figures, "errors") + json_number_at(figures, "timeouts");
        throttled += json_number_value(json_object_get(figures, "throttled"));
    }
    sheet_key_figure(sheet, "Errors and timeouts",
                     sheet_format(sheet, "%s", human_number(failures).text),
                     sheet_format(sheet, "of %s", human_count(calls, "call").text));
    if (throttled > 0)
        sheet_key_figure(sheet, "Throttled",
                         sheet_format(sheet, "%s", human_number(throttled).text),
                         sheet_format(sheet, "of %s", human_count(calls, "call").text));
}

static void add_key_figures(struct sheet *sheet, const json_t *summary)
{
    sheet_key_figure(
        sheet, "Jobs submitted", figure_text(sheet, summary, "jobs.submitted"),
        sheet_format(sheet, "in a test of %s", figure_text(sheet, summary, "duration")));
    sheet_key_figure(sheet, "Submit latency",
                     figure_text(sheet, summary, "requests.submit.latency.p99"), "99th percentile");
    if (figure_get(summary, "time_to_running.count") > 0)
        sheet_key_figure(sheet, "Time to running",
                         figure_text(sheet, summary, "time_to_running.p95"), "95th percentile");
    add_failed_calls(sheet, summary);
}

void add_stress_verdict(struct sheet *sheet, const json_t *summary)
{
    set_outcome(sheet, summary);
    set_date(sheet, summary);

    // A ramp's figures are those of its steps, which its table has.
    if (!json_object_get(summary, "ramp") && figure_get(summary, "jobs.submitted") > 0)
        add_key_figures(sheet, summary);
}
