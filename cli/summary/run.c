#include "cli/summary/parts.h"

#include "base/util/numbers.h"

#include <string.h>

enum { STREAMS_SHOWN = 6 };

static const struct {
    const char *name;
    bool shows_interval;
} STATS[] = {{"mean", true}, {"p50", false}, {"p95", true}, {"p99", false}, {"max", false}};

static void fact_jobs(struct sheet *sheet, const json_t *summary)
{
    const char *text = states_words(sheet, summary);
    double makespan = json_figure(summary, "makespan");
    bool cut_off = makespan == json_figure(summary, "until");
    if (cut_off || makespan > 0)
        text = say(sheet, "%s; the %s at %s", text, cut_off ? "clock stopped" : "last ended",
                   human_duration(makespan).text);
    sheet_fact(sheet, "Jobs", text);
}

static void facts_of_use(struct sheet *sheet, const json_t *summary)
{
    double capacity = json_figure(summary, "gpu_hours.capacity");
    double allocated = json_figure(summary, "gpu_hours.allocated");
    double cost = json_figure(summary, "cost");
    const char *use = shares_words(sheet, summary, "utilization");
    if (capacity > 0)
        use = say(sheet, "%s; %s of %s", use, human_number(allocated).text,
                  human_count(capacity, "GPU-hour").text);
    sheet_fact(sheet, "Use", use);
    const char *each = allocated > 0 ? say(sheet, ", or %s for each GPU-hour used",
                                           human_number(cost / allocated).text)
                                     : "";
    if (cost > 0)
        sheet_fact(sheet, "Cost", say(sheet, "%s%s", human_number(cost).text, each));
}

static void facts_of_sharing(struct sheet *sheet, const json_t *summary)
{
    double allocated = json_figure(summary, "gpu_hours.allocated");
    double booked = json_figure(summary, "gpu_hours.booked");
    double busy = json_figure(summary, "gpu_hours.busy");
    if (booked != allocated || busy != allocated)
        sheet_fact(
            sheet, "GPU time",
            say(sheet, "%s booked, and %s busy, which is %s of the capacity",
                human_count(booked, "GPU-hour").text, human_number(busy).text,
                human_percent(ratio(busy, json_figure(summary, "gpu_hours.capacity"))).text));
    if (json_is_true(json_object_get(summary, "shares_gpus")))
        sheet_fact(sheet, "Sharing", say(sheet, "it %s", sharing_words(sheet, summary)));
    else if (json_figure(summary, "sharing.slowed") > 0)
        sheet_fact(sheet, "Slices",
                   say(sheet, "they add %s to the mean run time",
                       figure_phrase(summary, "sharing.run_time_added").text));
}

static void fact_interruptions(struct sheet *sheet, const json_t *summary)
{
    double evictions = json_figure(summary, "interruptions.evictions");
    double failures = json_figure(summary, "interruptions.nodes_down");
    double checkpoints = json_figure(summary, "gpu_hours.checkpoints");
    if (failures > 0)
        sheet_fact(sheet, "Failures",
                   say(sheet, "a node went down %s, which interrupted %s and took away %s",
                       human_times(failures).text,
                       human_count(json_figure(summary, "interruptions.by_nodes"), "attempt").text,
                       human_count(json_figure(summary, "gpu_hours.down"), "GPU-hour").text));
    if (evictions > 0)
        sheet_fact(sheet, "Evictions", say(sheet, "%s", human_number(evictions).text));
    if (json_figure(summary, "gpu_hours.wasted") > 0)
        sheet_fact(sheet, "Wasted",
                   say(sheet, "%s lost to interruptions%s: %s of those used",
                       human_count(json_figure(summary, "gpu_hours.lost"), "GPU-hour").text,
                       checkpoints > 0 ? say(sheet, ", and %s spent on checkpoints",
                                             human_number(checkpoints).text)
                                       : "",
                       human_percent(ratio(json_figure(summary, "gpu_hours.wasted"),
                                           json_figure(summary, "gpu_hours.booked")))
                           .text));
}

// `measure` is a dotted name without its last part.
static void add_stats(struct sheet *sheet, const json_t *summary, const char *label,
                      const char *jobs, const char *measure)
{
    sheet_row(sheet, strcmp(measure, "wait") == 0);
    sheet_cell(sheet, label);
    sheet_cell(sheet, jobs);
    for (size_t index = 0; index < LENGTH(STATS); index++) {
        const char *name = say(sheet, "%s.%s", measure, STATS[index].name);
        sheet_cell(sheet, figure_phrase(summary, name).text);
        if (STATS[index].shows_interval && json_object_get(summary, "ci95"))
            sheet_cell(sheet, half_width_phrase(summary, name).text);
    }
}

static void add_group(struct sheet *sheet, const json_t *summary, const char *kind,
                      const char *name, const char *label)
{
    const json_t *group = json_object_get(json_object_get(summary, kind), name);
    add_stats(sheet, summary, say(sheet, "  %s", label), figure_phrase(group, "jobs").text,
              say(sheet, "%s.%s.wait", kind, name));
}

// The streams with the longest mean waits: their names, under those names.
static json_t *worst_streams(json_t *streams)
{
    json_t *worst = json_object();
    while (json_object_size(worst) < STREAMS_SHOWN &&
           json_object_size(worst) < json_object_size(streams)) {
        const char *chosen = NULL;
        double longest = 0;
        const char *name;
        const json_t *stream;
        json_object_foreach (streams, name, stream) {
            if (!json_object_get(worst, name) &&
                (!chosen || json_figure(stream, "wait.mean") > longest)) {
                chosen = name;
                longest = json_figure(stream, "wait.mean");
            }
        }
        json_put(worst, chosen, json_true());
    }
    return worst;
}

// `kind` is the plural of `noun`.
static void add_named_groups(struct sheet *sheet, const json_t *summary, const char *kind,
                             const char *noun)
{
    json_t *groups = json_object_get(summary, kind);
    json_t *shown = worst_streams(groups);
    sheet_row(sheet, false);
    sheet_cell(sheet, json_object_size(groups) > STREAMS_SHOWN
                          ? say(sheet, "the worst %d of %zu %s", STREAMS_SHOWN,
                                json_object_size(groups), kind)
                          : say(sheet, "by %s", noun));
    const char *name;
    const json_t *group;
    json_object_foreach (groups, name, group)
        if (json_object_get(shown, name))
            add_group(sheet, summary, kind, name,
                      json_object_get(group, "share")
                          ? say(sheet, "%s (%s of use)", name,
                                human_percent(json_figure(group, "share")).text)
                          : name);
    json_decref(shown);
}

bool view_shows_users(const json_t *summary)
{
    json_t *users = json_object_get(summary, "users");
    const char *order = json_text(summary, "policy.order");
    bool is_telling =
        strcmp(order, "fair-share") == 0 || json_is_true(json_find(summary, "policy.has_quotas"));
    const char *name;
    const json_t *user;
    json_object_foreach (users, name, user)
        is_telling |= !json_object_get(json_object_get(summary, "streams"), name);
    return is_telling && json_object_size(users) > 1;
}

static void add_groups(struct sheet *sheet, const json_t *summary)
{
    json_t *streams = json_object_get(summary, "streams");
    json_t *sizes = json_object_get(summary, "sizes");
    const char *name;
    const json_t *group;
    bool streams_are_users =
        view_shows_users(summary) &&
        json_object_size(streams) == json_object_size(json_object_get(summary, "users"));
    json_object_foreach (streams, name, group)
        streams_are_users &= json_object_get(json_object_get(summary, "users"), name) != NULL;
    if (json_object_size(streams) > 1 && !streams_are_users)
        add_named_groups(sheet, summary, "streams", "stream");
    if (view_shows_users(summary))
        add_named_groups(sheet, summary, "users", "user");
    if (json_object_size(sizes) > 1) {
        sheet_row(sheet, false);
        sheet_cell(sheet, "by size");
        json_object_foreach (sizes, name, group)
            add_group(sheet, summary, "sizes", name, size_words(summary, name).text);
    }
}

// Those whose waits count. Of jobs that were already running, only the streams tell how many do.
static double measured_jobs(const json_t *summary)
{
    if (!(json_figure(summary, "period.already_running") > 0))
        return json_figure(summary, "jobs.submitted") - json_figure(summary, "jobs.rejected");
    double jobs = 0;
    const char *name;
    const json_t *stream;
    json_object_foreach (json_object_get(summary, "streams"), name, stream)
        jobs += json_figure(stream, "jobs");
    return jobs;
}

static void table_of_delays(struct sheet *sheet, const json_t *summary, double jobs)
{
    bool has_intervals = json_object_get(summary, "ci95");
    sheet_table(sheet, 1);
    sheet_cell(sheet, "");
    sheet_cell(sheet, "jobs");
    for (size_t index = 0; index < LENGTH(STATS); index++) {
        sheet_cell(sheet, STATS[index].name);
        if (STATS[index].shows_interval && has_intervals)
            sheet_cell(sheet, "+/-");
    }
    add_stats(sheet, summary, "Wait", human_number(jobs).text, "wait");
    add_groups(sheet, summary);
    double recorded = json_figure(summary, "recorded.jobs");
    if (recorded > 0)
        add_stats(sheet, summary, "Recorded wait", human_number(recorded).text, "recorded.wait");
    if (recorded > 0 && recorded != jobs)
        add_stats(sheet, summary, "  the same jobs, simulated", "", "recorded.simulated_wait");
    add_stats(sheet, summary, "Turnaround", "", "turnaround");
    add_stats(sheet, summary, "Slowdown", "", "bounded_slowdown");
    if (has_intervals)
        sheet_note(sheet, INTERVAL_NOTE);
}

static void facts_of_checks(struct sheet *sheet, const json_t *summary)
{
    const json_t *faults = json_find(summary, "audit.faults");
    if (faults || json_object_get(summary, "goals"))
        sheet_gap(sheet);
    facts_of_verdicts(sheet, summary);
    if (faults && json_number_value(faults) == 0)
        sheet_fact(sheet, "Audit passed",
                   "the schedule agrees with the jobs, the nodes and the policy");
    else if (faults)
        sheet_fact(sheet, "Audit FAILED",
                   say(sheet, "%s", human_count(json_number_value(faults), "fault").text));
}

// A mean over all jobs can hide a stream that suffers.
static const char *worst_words(struct sheet *sheet, const json_t *summary)
{
    const char *words = "";
    double longest = 3 * json_figure(summary, "wait.mean");
    const char *name;
    const json_t *stream;
    json_object_foreach (json_object_get(summary, "streams"), name, stream) {
        if (json_figure(stream, "wait.mean") > longest) {
            longest = json_figure(stream, "wait.mean");
            words = say(sheet, " Those of %s waited %s on average.", name,
                        human_duration(longest).text);
        }
    }
    return words;
}

static const char *answer_of(struct sheet *sheet, const json_t *summary, double jobs)
{
    if (!(jobs > 0))
        return NO_JOBS_ANSWER;
    const char *resource = main_resource(summary);
    const char *noun = strcmp(resource, "gpu") == 0 ? "GPU" : "CPU";
    const char *waits =
        json_figure(summary, "wait.max") == 0
            ? "no job had to wait"
            : say(sheet, "jobs waited %s on average, and 95%% of them %s",
                  figure_phrase(summary, "wait.mean").text,
                  json_figure(summary, "wait.p95") == 0
                      ? "not at all"
                      : say(sheet, "at most %s", figure_phrase(summary, "wait.p95").text));
    return say(sheet, "On %s that were %s used, %s.%s",
               human_count(json_figure(summary, say(sheet, "cluster.%ss", resource)), noun).text,
               figure_phrase(summary, say(sheet, "utilization.%s", resource)).text, waits,
               worst_words(sheet, summary));
}

void view_run(struct sheet *sheet, const json_t *summary)
{
    double jobs = measured_jobs(summary);
    sheet->answer = answer_of(sheet, summary, jobs);
    sheet_fact(sheet, "Cluster", cluster_words(sheet, summary));
    fact_policy(sheet, summary);
    fact_load(sheet, summary);
    fact_jobs(sheet, summary);
    facts_of_use(sheet, summary);
    facts_of_sharing(sheet, summary);
    fact_interruptions(sheet, summary);
    if (jobs > 0)
        table_of_delays(sheet, summary, jobs);
    facts_of_checks(sheet, summary);
}
