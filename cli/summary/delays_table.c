#include "cli/summary/delays_table.h"

#include <string.h>

#include "cli/summary/facts.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

enum { MAX_GROUPS_SHOWN = 6 };

static const struct {
    const char *name;
    bool shows_interval;
} STATISTICS[] = {
    {"mean", .shows_interval = true}, {"p50", .shows_interval = false},
    {"p95", .shows_interval = true},  {"p99", .shows_interval = false},
    {"max", .shows_interval = false},
};

static bool has_intervals(const json_t *summary)
{
    return json_object_get(summary, "ci95") != NULL;
}

static void add_titles(struct sheet *sheet, const json_t *summary)
{
    sheet_table(sheet, 1);
    sheet_cell(sheet, "");
    sheet_cell(sheet, "jobs");
    for (size_t index = 0; index < LENGTH(STATISTICS); index++) {
        sheet_cell(sheet, STATISTICS[index].name);
        if (STATISTICS[index].shows_interval && has_intervals(summary))
            sheet_cell(sheet, "+/-");
    }
}

// `distribution` is the dotted name that the statistics are under, such as recorded.wait.
static void add_row(struct sheet *sheet, const json_t *summary, const char *label, const char *jobs,
                    const char *distribution)
{
    bool is_main_row = strcmp(distribution, "wait") == 0;
    sheet_row(sheet, is_main_row);
    sheet_cell(sheet, label);
    sheet_cell(sheet, jobs);

    for (size_t index = 0; index < LENGTH(STATISTICS); index++) {
        const char *name = sheet_format(sheet, "%s.%s", distribution, STATISTICS[index].name);
        sheet_cell(sheet, figure_text(sheet, summary, name));
        if (STATISTICS[index].shows_interval && has_intervals(summary))
            sheet_cell(sheet, half_width_phrase(summary, name).text);
    }
}

static void add_heading_row(struct sheet *sheet, const char *heading)
{
    sheet_row(sheet, false);
    sheet_cell(sheet, heading);
}

// `grouping` is the key that the groups are under, such as `streams`.
static void add_group_row(struct sheet *sheet, const json_t *summary, const char *grouping,
                          const char *name, const char *label)
{
    const char *place = sheet_format(sheet, "%s.%s", grouping, name);
    const json_t *group = json_object_get(json_object_get(summary, grouping), name);
    struct phrase jobs = human_number(figure_in(group, place, "jobs"));
    add_row(sheet, summary, sheet_format(sheet, "  %s", label), jobs.text,
            sheet_format(sheet, "%s.wait", place));
}

// The name of the group with the longest mean wait, among those that are not keys of `excluded`.
static const char *worst_group(json_t *groups, const char *place, const json_t *excluded)
{
    const char *worst = NULL;
    double longest = 0;
    const char *name;
    const json_t *group;
    json_object_foreach (groups, name, group) {
        if (json_object_get(excluded, name))
            continue;

        double wait = figure_in(group, place, "wait.mean");
        if (!worst || wait > longest) {
            worst = name;
            longest = wait;
        }
    }
    return worst;
}

// A new object, whose keys are the names of the groups that get a row.
static json_t *groups_to_show(json_t *groups, const char *place)
{
    json_t *shown = json_object();
    for (size_t count = 0; count < MAX_GROUPS_SHOWN && count < json_object_size(groups); count++)
        json_put(shown, worst_group(groups, place, shown), json_true());
    return shown;
}

// Of many groups, only those that wait longest get a row.
static void add_named_groups(struct sheet *sheet, const json_t *summary, const char *grouping,
                             const char *noun)
{
    json_t *groups = json_object_get(summary, grouping);
    size_t count = json_object_size(groups);
    const char *heading = sheet_format(sheet, "by %s", noun);
    if (count > MAX_GROUPS_SHOWN)
        heading = sheet_format(sheet, "the worst %d of %zu %ss", MAX_GROUPS_SHOWN, count, noun);
    add_heading_row(sheet, heading);

    json_t *shown = groups_to_show(groups, sheet_format(sheet, "%s.*", grouping));
    const char *name;
    const json_t *group;
    json_object_foreach (groups, name, group) {
        if (!json_object_get(shown, name))
            continue;

        const char *label = name;
        if (json_object_get(group, "share"))
            label = sheet_format(sheet, "%s (%s of use)", name,
                                 human_percent(figure_in(group, "users.*", "share")).text);
        add_group_row(sheet, summary, grouping, name, label);
    }
    json_decref(shown);
}

// Whether every key of `object` is also a key of `other`.
static bool keys_are_among(json_t *object, const json_t *other)
{
    const char *key;
    const json_t *value;
    json_object_foreach (object, key, value)
        if (!json_object_get(other, key))
            return false;
    return true;
}

bool run_shows_users(const json_t *summary)
{
    json_t *users = json_object_get(summary, "users");
    if (json_object_size(users) < 2)
        return false;

    // Where the policy treats users differently, their shares of the use are worth seeing.
    if (text_is(summary, "policy.order", "fair-share") || flag_is_set(summary, "policy.has_quotas"))
        return true;
    return !keys_are_among(users, json_object_get(summary, "streams"));
}

bool has_gpu_and_cpu_jobs(const json_t *summary)
{
    return figure_get(summary, "gpu_jobs.jobs") > 0 && figure_get(summary, "cpu_jobs.jobs") > 0;
}

static void add_resource_rows(struct sheet *sheet, const json_t *summary)
{
    add_row(sheet, summary, "  GPU jobs", figure_text(sheet, summary, "gpu_jobs.jobs"),
            "gpu_jobs.wait");
    add_row(sheet, summary, "  CPU jobs", figure_text(sheet, summary, "cpu_jobs.jobs"),
            "cpu_jobs.wait");
}

// A grouping says nothing new if it has one group, or just the names and figures of the streams.
static void add_site_groups(struct sheet *sheet, const json_t *summary)
{
    static const struct wording GROUPINGS[] = {
        {"partitions", "partition"},
        {"gpu_models", "GPU model"},
        {"accounts", "account"},
    };

    for (size_t index = 0; index < LENGTH(GROUPINGS); index++) {
        const json_t *groups = json_object_get(summary, GROUPINGS[index].name);
        if (json_object_size(groups) > 1 &&
            !json_equal(groups, json_object_get(summary, "streams")))
            add_named_groups(sheet, summary, GROUPINGS[index].name, GROUPINGS[index].words);
    }
}

static void add_group_rows(struct sheet *sheet, const json_t *summary)
{
    json_t *streams = json_object_get(summary, "streams");
    json_t *users = json_object_get(summary, "users");
    bool shows_users = run_shows_users(summary);
    bool users_replace_streams =
        shows_users && keys_are_among(streams, users) && keys_are_among(users, streams);

    if (has_gpu_and_cpu_jobs(summary))
        add_resource_rows(sheet, summary);
    add_site_groups(sheet, summary);
    if (json_object_size(streams) > 1 && !users_replace_streams)
        add_named_groups(sheet, summary, "streams", "stream");
    if (shows_users)
        add_named_groups(sheet, summary, "users", "user");

    json_t *sizes = json_object_get(summary, "sizes");
    if (json_object_size(sizes) > 1) {
        add_heading_row(sheet, "by size");
        const char *name;
        const json_t *size;
        json_object_foreach (sizes, name, size)
            add_group_row(sheet, summary, "sizes", name, size_words(summary, name).text);
    }
}

double measured_job_count(const json_t *summary)
{
    // The streams leave out the jobs that were rejected, already running, or never eligible.
    double count = 0;
    const char *name;
    const json_t *stream;
    json_object_foreach (json_object_get(summary, "streams"), name, stream)
        count += figure_in(stream, "streams.*", "jobs");
    return count;
}

void add_delays_table(struct sheet *sheet, const json_t *summary)
{
    double jobs = measured_job_count(summary);
    add_titles(sheet, summary);
    add_row(sheet, summary, "Wait", human_number(jobs).text, "wait");
    add_group_rows(sheet, summary);

    double recorded = figure_get(summary, "recorded.jobs");
    if (recorded > 0) {
        add_row(sheet, summary, "Recorded wait", human_number(recorded).text, "recorded.wait");
        if (recorded != jobs)
            add_row(sheet, summary, "  the same jobs, simulated", "", "recorded.simulated_wait");
    }

    add_row(sheet, summary, "Turnaround", "", "turnaround");
    add_row(sheet, summary, "Slowdown", "", "bounded_slowdown");
    if (has_intervals(summary))
        sheet_note(sheet, INTERVAL_NOTE);
}
