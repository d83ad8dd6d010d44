#include "cli/summary/parts.h"

#include <math.h>
#include <string.h>

enum { TROUBLES_SHOWN = 12 };

static const char *const STATS[] = {"mean", "p50", "p95", "p99", "max"};

static void add_stats(struct sheet *sheet, const json_t *summary, const char *measure)
{
    for (size_t index = 0; index < LENGTH(STATS); index++)
        sheet_cell(sheet, figure_phrase(summary, say(sheet, "%s.%s", measure, STATS[index])).text);
}

static void add_timing(struct sheet *sheet, const json_t *summary, const char *label,
                       const char *measure)
{
    double count = json_figure(json_find(summary, measure), "count");
    if (!(count > 0))
        return;
    sheet_row(sheet, false);
    sheet_cell(sheet, label);
    sheet_cell(sheet, human_number(count).text);
    sheet_cell(sheet, "");
    sheet_cell(sheet, "");
    add_stats(sheet, summary, measure);
}

static void table_of_latencies(struct sheet *sheet, const json_t *summary)
{
    static const char *const COUNTS[] = {"count", "errors", "timeouts"};
    sheet_table(sheet, 1);
    sheet_cell(sheet, "");
    for (size_t index = 0; index < LENGTH(COUNTS) + LENGTH(STATS); index++)
        sheet_cell(sheet, index < LENGTH(COUNTS) ? COUNTS[index] : STATS[index - LENGTH(COUNTS)]);
    const char *kind;
    const json_t *calls;
    json_object_foreach (json_object_get(summary, "requests"), kind, calls) {
        if (!(json_figure(calls, "count") > 0))
            continue;
        sheet_row(sheet, strcmp(kind, "submit") == 0);
        sheet_cell(sheet, kind);
        for (size_t index = 0; index < LENGTH(COUNTS); index++)
            sheet_cell(sheet, figure_phrase(calls, COUNTS[index]).text);
        add_stats(sheet, summary, say(sheet, "requests.%s.latency", kind));
    }
    add_timing(sheet, summary, "Time to running", "time_to_running");
    add_timing(sheet, summary, "  simulated", "simulated.wait");
    sheet_gap(sheet);
}

static void fact_jobs(struct sheet *sheet, const json_t *summary)
{
    static const char *const ENDINGS[][2] = {{"finished", "the test took"},
                                             {"patience", "patience ran out at"},
                                             {"until", "the clock stopped at"},
                                             {"max_time", "--max-time cut it off at"},
                                             {"interrupted", "it was interrupted at"}};
    uint32_t ending = names_find(NAMES(ENDINGS), json_text(summary, "ending"));
    const char *words = ENDINGS[ending == NO_INDEX ? 0 : ending][1];
    if (strcmp(json_text(summary, "ending"), "max_time") == 0 &&
        json_is_true(json_object_get(summary, "token_sets_max_time")))
        words = "to clean up before the token expires, it stopped at";
    double unsent = json_figure(summary, "jobs.planned") - json_figure(summary, "jobs.submitted");
    sheet_fact(sheet, "Jobs",
               say(sheet, "%s%s; %s %s",
                   json_object_get(summary, "ramp")
                       ? say(sheet, "%s submitted", figure_phrase(summary, "jobs.submitted").text)
                       : states_words(sheet, summary),
                   unsent > 0 ? say(sheet, "; %s never sent", human_number(unsent).text) : "",
                   words, figure_phrase(summary, "duration").text));
    sheet_fact(sheet, "Peak",
               say(sheet, "%s live and %s stored, in any list; %s in flight",
                   human_count(json_figure(summary, "peak.live"), "job").text,
                   figure_phrase(summary, "peak.stored").text,
                   human_count(json_figure(summary, "peak.in_flight"), "request").text));
}

static void facts_of_method(struct sheet *sheet, const json_t *summary)
{
    const char *error = json_figure(summary, "polling.error.count") > 0
                            ? say(sheet, "; 95%% of the starts are known to +/- %s",
                                  figure_phrase(summary, "polling.error.p95").text)
                            : "";
    sheet_fact(
        sheet, "Polling",
        say(sheet, "%s, together as long as %s of the test%s",
            human_count(json_figure(summary, "polling.latency.count"), "list or status call").text,
            figure_phrase(summary, "polling.share").text, error));
    double held_back = json_figure(summary, "generator.held_back");
    if (json_figure(summary, "generator.lag.count") > 0)
        sheet_fact(sheet, "Generator",
                   say(sheet, "99%% of the load went out within %s of its time%s",
                       figure_phrase(summary, "generator.lag.p99").text,
                       held_back > 0 ? say(sheet, "; --max-in-flight held back %s",
                                           human_count(held_back, "submit").text)
                                     : ""));
}

static void fact_cleanup(struct sheet *sheet, const json_t *summary)
{
    double undeleted = json_figure(summary, "cleanup.undeleted");
    double unsure = json_figure(summary, "cleanup.unsure");
    double left = json_figure(summary, "audit.left_behind");
    const char *text =
        say(sheet, "stopped %s", human_count(json_figure(summary, "cleanup.stopped"), "job").text);
    if (json_figure(summary, "cleanup.deleted") > 0)
        text =
            say(sheet, "%s and deleted %s", text, figure_phrase(summary, "cleanup.deleted").text);
    if (left > 0)
        text = say(sheet, "%s; %s did not stop", text, human_number(left).text);
    if (undeleted > 0)
        text = say(sheet, "%s; %s could not be deleted", text, human_number(undeleted).text);
    if (unsure > 0)
        text = say(sheet, "%s; %s more may be on the head", text, human_number(unsure).text);
    if (left + undeleted + unsure == 0)
        text = say(sheet, "%s; none is left", text);
    sheet_fact(sheet, "Clean-up",
               json_is_true(json_object_get(summary, "kept")) ? "none, as --keep asked" : text);
}

static void fact_head_model(struct sheet *sheet, const json_t *summary)
{
    const char *keys = "";
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(summary, "head"), key, value)
        keys = say(sheet, "%s%s%s: %s", keys, *keys ? ", " : "", key,
                   value_words(&sheet->arena, value));
    if (*keys)
        sheet_fact(sheet, "As a model", say(sheet, "head: {%s}", keys));
    if (json_figure(summary, "simulated.failed") > 0)
        sheet_fact(sheet, "Simulated",
                   say(sheet, "with the scenario's `head`, %s would fail",
                       human_count(json_figure(summary, "simulated.failed"), "job").text));
}

static void fact_trouble(struct sheet *sheet, const json_t *summary, const json_t *trouble)
{
    static const char *const BLAMES[][2] = {
        {"request", ", which points to the request and not to load"},
        {"access", ", which points to access and not to load"}};
    const char *topic = json_text(trouble, "topic");
    double count = json_figure(trouble, "count");
    bool is_finding = json_object_get(json_object_get(summary, "audit"), topic);
    uint32_t blame = names_find(NAMES(BLAMES), json_text(trouble, "points_to"));
    const char *sample = json_text(trouble, "sample");
    sheet_fact(sheet, is_finding ? "Audit FOUND" : "Error",
               say(sheet, "%s %s%s: %s%s%s", human_number(count).text, topic,
                   is_finding   ? ""
                   : count == 1 ? " call"
                                : " calls",
                   json_text(trouble, "cause"), blame == NO_INDEX ? "" : BLAMES[blame][1],
                   *sample ? say(sheet, ". For one: %s", sample) : ""));
}

static void facts_of_audit(struct sheet *sheet, const json_t *summary)
{
    const json_t *troubles = json_object_get(summary, "troubles");
    double findings = 0;
    const char *name;
    const json_t *count;
    json_object_foreach (json_object_get(summary, "audit"), name, count)
        findings += json_number_value(count);
    sheet_gap(sheet);
    if (json_figure(summary, "polling.whole_lists") == 0)
        sheet_fact(sheet, "Audit partial",
                   "no list came whole, so duplicated and unacknowledged jobs cannot be told");
    else if (findings == 0)
        sheet_fact(sheet, "Audit passed",
                   "no job was lost, duplicated, unacknowledged, failed, stuck or left behind");
    for (size_t index = 0; index < json_array_size(troubles) && index < TROUBLES_SHOWN; index++)
        fact_trouble(sheet, summary, json_array_get(troubles, index));
    if (json_array_size(troubles) > TROUBLES_SHOWN)
        sheet_fact(sheet, "", "--json lists the rarer causes too");
}

// What fails no test, but must not go unseen beside a verdict.
static const char *reservations_of(struct sheet *sheet, const json_t *summary)
{
    static const char *const WORDS[][2] = {
        {"oddities.stopped_by_others", "Somebody else stopped %s."},
        {"oddities.ended_early", "It called %s complete too soon."},
        {"oddities.ignored_stops", "It let %s run on after agreeing to a stop."},
        {"oddities.went_backwards", "It took %s back to an earlier state."},
        {"cleanup.undeleted", "It would not delete %s."}};
    const char *text = "";
    for (size_t index = 0; index < LENGTH(WORDS); index++) {
        double count = json_figure(summary, WORDS[index][0]);
        const char *words = WORDS[index][1];
        if (count > 0)
            text = say(sheet, "%s %.*s%s%s", text, (int)strcspn(words, "%"), words,
                       human_count(count, "job").text, strchr(words, '%') + strlen("%s"));
    }
    double rejected = json_figure(summary, "jobs.rejected") -
                      json_figure(summary, "requests.submit.errors") -
                      json_figure(summary, "requests.submit.timeouts");
    if (rejected > 0)
        text = say(sheet, "%s It rejected %s that could never run on its cluster.", text,
                   human_count(rejected, "job").text);
    if (json_figure(summary, "silent_time") > 0)
        text = say(sheet, "%s It gave no good answer in the last %s.", text,
                   figure_phrase(summary, "silent_time").text);
    return text;
}

static const char *answer_of(struct sheet *sheet, const json_t *summary)
{
    const char *shortfalls = shortfalls_words(&sheet->arena, summary);
    double submitted = json_figure(summary, "jobs.submitted");
    if (json_figure(summary, "generator.shortages") > 0)
        return "This run is void: this machine ran out of ports or files, so not all of the load "
               "went out.";
    if (json_is_true(json_find(summary, "generator.saturated")))
        return say(sheet,
                   "This run is void: the load went out up to %s late, so it is not the load that "
                   "was planned.",
                   figure_phrase(summary, "generator.lag.max").text);
    if (!(submitted > 0))
        return "No job was sent, so there is nothing to judge.";
    if (*shortfalls)
        return say(sheet, "The head did not hold: %s.", shortfalls);
    double waiting = json_figure(summary, "jobs.pending");
    const char *starts =
        waiting > 0 ? say(sheet, ", but %s had not started", human_count(waiting, "job").text)
        : json_figure(summary, "time_to_running.count") > 0
            ? say(sheet, ", and 95%% of the jobs waited at most %s",
                  figure_phrase(summary, "time_to_running.p95").text)
            : "";
    return say(sheet, "The head held%s: it answered 99%% of %s within %s%s.",
               strcmp(json_text(summary, "ending"), "finished") == 0 ? ""
                                                                     : " as far as the test went",
               human_count(submitted, "submit").text,
               figure_phrase(summary, "requests.submit.latency.p99").text, starts);
}

static void view_dry_run(struct sheet *sheet, const json_t *summary)
{
    const json_t *submit = json_object_get(summary, "first_submit");
    sheet_fact(sheet, "Would send", view_intent_words(&sheet->arena, summary));
    if (json_is_object(submit)) {
        sheet_fact(sheet, "First submit",
                   say(sheet, "%s %s", json_text(submit, "method"), json_text(submit, "url")));
        sheet_fact(sheet, "", json_text(submit, "body"));
    }
    sheet->answer = "Nothing was sent, and the head was not contacted.";
    sheet->answer_label = "Dry run";
}

void view_stress(struct sheet *sheet, const json_t *summary)
{
    if (json_object_get(summary, "dry_run")) {
        view_dry_run(sheet, summary);
        return;
    }
    size_t runs = json_array_size(json_object_get(summary, "runs"));
    sheet_fact(sheet, "Target",
               say(sheet, "%s at %s%s", json_text(summary, "target.name"),
                   json_text(summary, "target.url"),
                   runs > 1 ? say(sheet, ", from %zu shards", runs)
                   : *json_text(summary, "shard")
                       ? say(sheet, ", as shard %s", json_text(summary, "shard"))
                       : ""));
    fact_jobs(sheet, summary);
    if (json_object_get(summary, "ramp")) {
        view_ramp(sheet, summary);
    } else {
        sheet->answer = answer_of(sheet, summary);
        table_of_latencies(sheet, summary);
    }
    sheet->answer = say(sheet, "%s%s", sheet->answer, reservations_of(sheet, summary));
    facts_of_method(sheet, summary);
    fact_cleanup(sheet, summary);
    fact_head_model(sheet, summary);
    facts_of_audit(sheet, summary);
    facts_of_verdicts(sheet, summary);
}
