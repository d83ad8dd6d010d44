// The sheet of `stress`: whether the head held, its latencies, how well the load generator itself
// did, and what the audit found. The part about a ramp is in ramp.c.
#include "cli/summary/command_sheets.h"

#include <string.h>

#include "cli/summary/facts.h"
#include "cli/summary/stress_answer.h"
#include "cli/summary/stress_stages.h"
#include "cli/summary/stress_verdict.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

enum { MAX_TROUBLES_SHOWN = 12 };

static const char *const CALL_COUNTS[] = {"count", "errors", "timeouts", "throttled"};
static const char *const STATISTICS[] = {"mean", "p50", "p95", "p99", "max"};

// The last of CALL_COUNTS gets a column only if some call was throttled.
static size_t call_count_columns(const json_t *summary)
{
    const char *kind;
    const json_t *calls;
    json_object_foreach (json_object_get(summary, "requests"), kind, calls)
        if (json_number_value(json_object_get(calls, "throttled")) > 0)
            return LENGTH(CALL_COUNTS);
    return LENGTH(CALL_COUNTS) - 1;
}

// The kinds of call are read from the summary, and a later version may have more. So their figures
// need not be declared.
static void add_call_row(struct sheet *sheet, const json_t *summary, const char *kind)
{
    bool was_called = summary_figure(summary, sheet_format(sheet, "requests.%s.count", kind)) > 0;
    if (!was_called)
        return;

    sheet_row(sheet, strcmp(kind, "submit") == 0);
    sheet_cell(sheet, kind);
    for (size_t index = 0; index < call_count_columns(summary); index++) {
        const char *name = sheet_format(sheet, "requests.%s.%s", kind, CALL_COUNTS[index]);
        sheet_cell(sheet, figure_phrase(summary, name).text);
    }
    for (size_t index = 0; index < LENGTH(STATISTICS); index++) {
        const char *name = sheet_format(sheet, "requests.%s.latency.%s", kind, STATISTICS[index]);
        sheet_cell(sheet, human_figure(FIGURE_SECONDS, summary_figure(summary, name)).text);
    }
}

// A row for a distribution of waits, which has no errors and no timeouts.
static void add_wait_row(struct sheet *sheet, const json_t *summary, const char *label,
                         const char *distribution)
{
    const char *count = sheet_format(sheet, "%s.count", distribution);
    bool has_values = figure_get(summary, count) > 0;
    if (!has_values)
        return;

    sheet_row(sheet, false);
    sheet_cell(sheet, label);
    sheet_cell(sheet, figure_text(sheet, summary, count));
    for (size_t column = 1; column < call_count_columns(summary); column++)
        sheet_cell(sheet, "");
    for (size_t index = 0; index < LENGTH(STATISTICS); index++) {
        const char *name = sheet_format(sheet, "%s.%s", distribution, STATISTICS[index]);
        sheet_cell(sheet, figure_text(sheet, summary, name));
    }
}

static void add_latency_table(struct sheet *sheet, const json_t *summary)
{
    sheet_table(sheet, 1);
    sheet_cell(sheet, "");
    sheet_cells(sheet, CALL_COUNTS, call_count_columns(summary));
    sheet_cells(sheet, STATISTICS, LENGTH(STATISTICS));

    const char *kind;
    const json_t *calls;
    json_object_foreach (json_object_get(summary, "requests"), kind, calls)
        add_call_row(sheet, summary, kind);
    add_wait_row(sheet, summary, "Time to running", "time_to_running");
    add_wait_row(sheet, summary, "  simulated", "simulated.wait");
    sheet_gap(sheet);
}

static void add_target_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(sheet, "%s at %s", json_text(summary, "target.name"),
                                    json_text(summary, "target.url"));
    text = words_join(&sheet->arena, text, ", namespace ", json_text(summary, "target.namespace"));

    size_t shards = json_array_size(json_object_get(summary, "runs"));
    const char *shard = json_text(summary, "shard");
    if (shards > 1)
        text = sheet_format(sheet, "%s, from %zu shards", text, shards);
    else if (*shard)
        text = sheet_format(sheet, "%s, as shard %s", text, shard);
    sheet_fact(sheet, "Target", text);
}

// How the test ended, in words that its duration can follow.
static const char *ending_words(const json_t *summary)
{
    static const struct wording EARLY_ENDINGS[] = {
        {"patience", .words = "--patience ran out at"},
        {"until", .words = "the clock stopped at"},
        {"max_time", .words = "--max-time cut it off at"},
        {"interrupted", .words = "it was interrupted at"},
    };
    if (text_is(summary, "ending", "max_time") && flag_is_set(summary, "token_sets_max_time"))
        return "to clean up before the token expires, it stopped at";

    const char *words = wording_find(NAMES(EARLY_ENDINGS), json_text(summary, "ending"));
    return words ? words : "the test took";
}

static void add_jobs_fact(struct sheet *sheet, const json_t *summary)
{
    // A ramp removes its jobs after each step, so their final states say nothing.
    const char *text;
    if (json_object_get(summary, "ramp"))
        text = sheet_format(sheet, "%s submitted", figure_text(sheet, summary, "jobs.submitted"));
    else
        text = states_words(sheet, summary);

    double unsent = figure_get(summary, "jobs.planned") - figure_get(summary, "jobs.submitted");
    if (unsent > 0)
        text = sheet_format(sheet, "%s; %s never sent", text, human_number(unsent).text);

    text = sheet_format(sheet, "%s; %s %s", text, ending_words(summary),
                        figure_text(sheet, summary, "duration"));
    sheet_fact(sheet, "Jobs", text);
}

static void add_peak_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(
        sheet, "the head listed up to %s live and %s stored; up to %s in flight",
        count_text(sheet, summary, "peak.live", "job"), figure_text(sheet, summary, "peak.stored"),
        count_text(sheet, summary, "peak.in_flight", "request"));
    sheet_fact(sheet, "Peak", text);
}

static void add_polling_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text =
        sheet_format(sheet, "%s, whose latencies add up to %s of the test's time",
                     count_text(sheet, summary, "polling.latency.count", "list or status call"),
                     figure_text(sheet, summary, "polling.share"));
    if (figure_get(summary, "polling.watched_changes") > 0)
        text = sheet_format(sheet, "watches reported %s; %s",
                            count_text(sheet, summary, "polling.watched_changes", "change"), text);
    if (figure_get(summary, "polling.broken_watches") > 0)
        text = sheet_format(sheet, "%s; a watch broke %s", text,
                            human_times(figure_get(summary, "polling.broken_watches")).text);

    // What a watch reports is timed as it arrives, with no window to speak of.
    if (figure_get(summary, "polling.error.p95") > 0)
        text = sheet_format(sheet, "%s; 95%% of the start times are accurate to +/- %s", text,
                            figure_text(sheet, summary, "polling.error.p95"));
    sheet_fact(sheet, "Polling", text);
}

static void add_generator_fact(struct sheet *sheet, const json_t *summary)
{
    bool sent_load = figure_get(summary, "generator.lag.count") > 0;
    if (!sent_load)
        return;

    const char *text =
        sheet_format(sheet, "99%% of the load went out within %s of its planned time",
                     figure_text(sheet, summary, "generator.lag.p99"));
    if (figure_get(summary, "generator.stalled_calls") > 0)
        text = sheet_format(sheet, "%s; it stalled, which made %s late and adds to the latencies",
                            text, count_text(sheet, summary, "generator.stalled_calls", "request"));
    if (figure_get(summary, "generator.held_back") > 0)
        text = sheet_format(sheet, "%s; --max-in-flight held back %s", text,
                            count_text(sheet, summary, "generator.held_back", "submit"));
    sheet_fact(sheet, "Generator", text);
}

static const char *cleanup_words(struct sheet *sheet, const json_t *summary)
{
    static const struct wording LEFTOVERS[] = {
        {"audit.left_behind", .words = "did not stop"},
        {"cleanup.undeleted", .words = "could not be deleted"},
        {"cleanup.pods_left", .words = "of their pods did not go"},
        {"cleanup.unsure", .words = "more may be on the head"},
    };
    if (flag_is_set(summary, "kept"))
        return "none, as --keep asked";

    const char *text =
        sheet_format(sheet, "stopped %s", count_text(sheet, summary, "cleanup.stopped", "job"));
    if (figure_get(summary, "cleanup.deleted") > 0)
        text = sheet_format(sheet, "%s and deleted %s", text,
                            figure_text(sheet, summary, "cleanup.deleted"));

    double left = 0;
    for (size_t index = 0; index < LENGTH(LEFTOVERS); index++) {
        double count = figure_get(summary, LEFTOVERS[index].name);
        if (count > 0) {
            text = sheet_format(sheet, "%s; %s %s", text, human_number(count).text,
                                LEFTOVERS[index].words);
            left += count;
        }
    }
    if (left == 0)
        return sheet_format(sheet, "%s; none is left", text);
    return text;
}

// The keys of a scenario's `head` that would behave like the head that was tested.
static void add_head_model_facts(struct sheet *sheet, const json_t *summary)
{
    const char *keys = "";
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(summary, "head"), key, value) {
        const char *item = sheet_format(sheet, "%s: %s", key, value_words(&sheet->arena, value));
        keys = words_join(&sheet->arena, keys, ", ", item);
    }
    if (*keys)
        sheet_fact(sheet, "As a model", sheet_format(sheet, "head: {%s}", keys));

    if (figure_get(summary, "simulated.failed") > 0) {
        const char *jobs = count_text(sheet, summary, "simulated.failed", "job");
        sheet_fact(sheet, "Simulated",
                   sheet_format(sheet, "with the scenario's `head`, %s would fail", jobs));
    }
}

static const char *trouble_label(const json_t *summary, const json_t *trouble)
{
    const char *topic = json_text(trouble, "topic");
    if (json_object_get(json_object_get(summary, "audit"), topic))
        return "Audit FOUND";
    if (text_is(trouble, "points_to", "limit"))
        return "Held back";
    if (strstr(json_text(trouble, "cause"), "throttled"))
        return "Throttled";
    return "Error";
}

// A trouble is a count of the failed calls of one kind, of the audit's findings of one kind, or of
// the jobs that were held back, that have the same cause.
static void add_trouble_fact(struct sheet *sheet, const json_t *summary, const json_t *trouble)
{
    static const struct wording SUSPECTS[] = {
        {"request", .words = "which points to the request and not to load"},
        {"access", .words = "which points to access and not to load"},
    };
    const char *topic = json_text(trouble, "topic");
    double count = figure_in(trouble, "troubles[]", "count");
    bool is_call = json_object_get(json_object_get(summary, "requests"), topic) != NULL;

    const char *text = sheet_format(sheet, "%s %s", human_number(count).text, topic);
    if (is_call)
        text = sheet_format(sheet, "%s %s", text, count == 1 ? "call" : "calls");
    text = sheet_format(sheet, "%s: %s", text, json_text(trouble, "cause"));

    const char *suspect = wording_find(NAMES(SUSPECTS), json_text(trouble, "points_to"));
    if (suspect)
        text = sheet_format(sheet, "%s, %s", text, suspect);

    const char *sample = json_text(trouble, "sample");
    if (*sample)
        text = sheet_format(sheet, "%s. For example: %s", text, sample);

    sheet_fact(sheet, trouble_label(summary, trouble), text);
}

static bool audit_has_findings(const json_t *summary)
{
    const char *name;
    const json_t *count;
    json_object_foreach (json_object_get(summary, "audit"), name, count)
        if (json_number_value(count) > 0)
            return true;
    return false;
}

static void add_audit_facts(struct sheet *sheet, const json_t *summary)
{
    sheet_gap(sheet);
    if (figure_get(summary, "polling.whole_lists") == 0)
        sheet_fact(
            sheet, "Audit partial",
            "the head never sent a complete list of its jobs, so duplicated and unacknowledged "
            "jobs could not be detected");
    else if (!audit_has_findings(summary))
        sheet_fact(sheet, "Audit passed",
                   "no job was lost, duplicated, unacknowledged, failed, stuck or left behind");

    const json_t *troubles = json_object_get(summary, "troubles");
    for (size_t index = 0; index < json_array_size(troubles) && index < MAX_TROUBLES_SHOWN; index++)
        add_trouble_fact(sheet, summary, json_array_get(troubles, index));
    if (json_array_size(troubles) > MAX_TROUBLES_SHOWN)
        sheet_fact(sheet, "", "--json lists the rarer causes too");
}

static void add_dry_run(struct sheet *sheet, const json_t *summary)
{
    sheet->answer = "Nothing was sent, and the head was not contacted.";
    sheet->answer_label = "Dry run";
    sheet_fact(sheet, "Would send", stress_intent_words(&sheet->arena, summary));

    const json_t *submit = json_object_get(summary, "first_submit");
    if (json_is_object(submit)) {
        sheet_fact(
            sheet, "First submit",
            sheet_format(sheet, "%s %s", json_text(submit, "method"), json_text(submit, "url")));
        sheet_fact(sheet, "", json_text(submit, "body"));
    }
}

void sheet_add_stress(struct sheet *sheet, const json_t *summary)
{
    if (json_object_get(summary, "dry_run")) {
        add_dry_run(sheet, summary);
        return;
    }

    add_stress_verdict(sheet, summary);
    sheet_section(sheet, SECTION_ANSWER);
    add_target_fact(sheet, summary);
    add_jobs_fact(sheet, summary);
    add_peak_fact(sheet, summary);
    if (json_object_get(summary, "ramp")) {
        sheet_add_ramp(sheet, summary);
    } else {
        sheet->answer = stress_answer(sheet, summary);
        explain_slowest_stage(sheet, summary);
        add_latency_table(sheet, summary);
        add_stages_table(sheet, summary);
    }
    explain_oddities(sheet, summary);

    sheet_section(sheet, SECTION_DETAILS);
    add_polling_fact(sheet, summary);
    add_generator_fact(sheet, summary);
    sheet_fact(sheet, "Clean-up", cleanup_words(sheet, summary));
    add_head_model_facts(sheet, summary);

    sheet_section(sheet, SECTION_ANSWER);
    add_audit_facts(sheet, summary);
    add_goal_facts(sheet, summary);
}
