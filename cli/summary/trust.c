// The agreement of a replay with the recorded waits. Below, a `group` is `recorded` itself, or its
// GPU jobs, its CPU jobs or one of its partitions, which all have the same figures.
#include "cli/summary/trust.h"

#include "cli/summary/words.h"

enum { MAX_GROUPS_NAMED = 4, MAX_GROUP_ROWS = 20 };

// Backfilling alone leaves a job waiting beside free room for about this share of its wait.
#define UNREMARKABLE_FIT_SHARE 0.15

// In seconds. It is added to both waits of a ratio, so that one of a few seconds decides nothing.
#define NEGLIGIBLE_WAIT 60

struct named_group {
    const char *name;
    const json_t *group;
};

typedef ARRAY(struct named_group) group_list;

static double group_figure(const json_t *group, const char *name)
{
    return figure_in(group, "recorded", name);
}

static const char *wait_text(struct sheet *sheet, const json_t *group, const char *name)
{
    return sheet_format(sheet, "%s", human_duration(group_figure(group, name)).text);
}

static bool is_good(const json_t *group)
{
    return text_is(group, "agreement", "good");
}

static bool is_poor(const json_t *group)
{
    return text_is(group, "agreement", "poor");
}

// The waiting time that the replay misses, or adds.
static double missed_time(const json_t *group)
{
    double gap = group_figure(group, "wait.mean") - group_figure(group, "replayed_wait.mean");
    return (gap < 0 ? -gap : gap) * group_figure(group, "jobs");
}

static int compare_worst_first(const void *left, const void *right)
{
    const struct named_group *a = left;
    const struct named_group *b = right;
    if (is_good(a->group) != is_good(b->group))
        return is_good(a->group) ? 1 : -1;
    if (missed_time(a->group) != missed_time(b->group))
        return missed_time(a->group) > missed_time(b->group) ? -1 : 1;
    return strcmp(a->name, b->name);
}

// The GPU jobs and the CPU jobs, and then the partitions, with the worst first.
static group_list list_groups(struct sheet *sheet, const json_t *recorded)
{
    static const struct wording KINDS[] = {{"gpu_jobs", .words = "GPU jobs"},
                                           {"cpu_jobs", .words = "CPU jobs"}};

    group_list groups = {0};
    for (size_t index = 0; index < LENGTH(KINDS); index++) {
        const json_t *group = json_object_get(recorded, KINDS[index].name);
        if (group)
            array_push(&groups, (struct named_group){.name = KINDS[index].words, .group = group});
    }

    size_t first_partition = groups.count;
    const char *name;
    const json_t *group;
    json_object_foreach (json_object_get(recorded, "partitions"), name, group)
        array_push(&groups, (struct named_group){.name = sheet_format(sheet, "partition %s", name),
                                                 .group = group});
    if (groups.count > first_partition)
        qsort(groups.items + first_partition, groups.count - first_partition, sizeof *groups.items,
              compare_worst_first);
    return groups;
}

// "It is poor for GPU jobs and partition gpu"; empty if no group but `told` has that agreement.
static const char *groups_sentence(struct sheet *sheet, group_list groups, const char *agreement,
                                   const json_t *told)
{
    const char *names = "";
    size_t count = 0;
    for (size_t index = 0; index < groups.count; index++) {
        const json_t *group = groups.items[index].group;
        if (group == told || !text_is(group, "agreement", agreement))
            continue;
        if (count < MAX_GROUPS_NAMED)
            names = words_join(&sheet->arena, names, ", ", groups.items[index].name);
        count++;
    }

    if (count > MAX_GROUPS_NAMED)
        names = sheet_format(sheet, "%s and %zu more", names, count - MAX_GROUPS_NAMED);
    return count > 0 ? sheet_format(sheet, "It is %s for %s", agreement, names) : "";
}

// The jobs that the verdict speaks of first. Many CPU jobs that agree must not hide GPU jobs that
// agree less.
static struct named_group leading_group(const json_t *recorded)
{
    const json_t *gpu_jobs = json_object_get(recorded, "gpu_jobs");
    bool is_worse =
        is_good(recorded) ? !is_good(gpu_jobs) : is_poor(gpu_jobs) && !is_poor(recorded);
    if (gpu_jobs && is_worse)
        return (struct named_group){.name = "GPU jobs", .group = gpu_jobs};
    return (struct named_group){.name = "jobs", .group = recorded};
}

// The mean and the 95th percentile may be off in opposite ways. The one that is further off
// decides.
static bool replay_waits_longer(const json_t *group)
{
    double mean_factor = (group_figure(group, "replayed_wait.mean") + NEGLIGIBLE_WAIT) /
                         (group_figure(group, "wait.mean") + NEGLIGIBLE_WAIT);
    double p95_factor = (group_figure(group, "replayed_wait.p95") + NEGLIGIBLE_WAIT) /
                        (group_figure(group, "wait.p95") + NEGLIGIBLE_WAIT);
    return mean_factor * p95_factor > 1;
}

static const char *cause_sentence(struct sheet *sheet, const json_t *group)
{
    if (is_good(group))
        return "";
    if (replay_waits_longer(group))
        return "The real site did better, so check that the scenario has all its nodes, and its "
               "policy";

    double share = group_figure(group, "fit_share");
    if (share <= UNREMARKABLE_FIT_SHARE)
        return "Jobs seldom waited while there was room, so check the scenario's policy";
    return sheet_format(sheet,
                        "For %s of the recorded waiting time the job had room. Unless the "
                        "scenario has nodes that the site lacked, more nodes would not remove that "
                        "unexplained wait",
                        human_percent(share).text);
}

static const char *rejected_sentence(struct sheet *sheet, const json_t *recorded)
{
    double rejected = group_figure(recorded, "rejected_in_replay");
    if (!(rejected > 0))
        return "";
    return sheet_format(sheet,
                        "This leaves out %s that the site ran and the replay rejects, so check "
                        "that the scenario has every kind of node",
                        human_count(rejected, "job").text);
}

static const char *agreement_words(struct sheet *sheet, const json_t *recorded, group_list groups)
{
    struct named_group leading = leading_group(recorded);
    const json_t *group = leading.group;
    const char *grade = json_text(group, "agreement");
    if (group != recorded)
        grade = sheet_format(sheet, "%s for %s, though %s for all jobs together", grade,
                             leading.name, json_text(recorded, "agreement"));

    const char *sentences[] = {
        sheet_format(sheet,
                     "%s: replayed on the site as it is, %s wait %s on average, against %s "
                     "recorded (95th percentile: %s against %s)",
                     grade, leading.name, wait_text(sheet, group, "replayed_wait.mean"),
                     wait_text(sheet, group, "wait.mean"),
                     wait_text(sheet, group, "replayed_wait.p95"),
                     wait_text(sheet, group, "wait.p95")),
        cause_sentence(sheet, group),
        groups_sentence(sheet, groups, "poor", group),
        groups_sentence(sheet, groups, "fair", group),
        rejected_sentence(sheet, recorded),
    };

    const char *text = "";
    for (size_t index = 0; index < LENGTH(sentences); index++)
        text = words_join(&sheet->arena, text, ". ", sentences[index]);
    return text;
}

static const char *help_words(struct sheet *sheet, const json_t *recorded)
{
    const json_t *missing = json_object_get(recorded, "missing_exports");
    if (json_array_size(missing) == 0)
        return "no further export; ask what else holds jobs back there, such as holds, slow "
               "prologs or rules that have since changed";

    const char *list = "";
    size_t index;
    const json_t *export;
    json_array_foreach (missing, index, export)
        list = words_join(&sheet->arena, list, ", ", json_text(export, "meaning"));

    if (flag_is_set(recorded, "has_site_folder"))
        return sheet_format(sheet, "exports that the site's folder lacks: %s", list);
    return sheet_format(sheet, "at a Slurm site, a folder from `headroom capture`, which has %s",
                        list);
}

static void add_group_row(struct sheet *sheet, struct named_group row)
{
    const char *cells[] = {
        row.name,
        json_text(row.group, "agreement"),
        sheet_format(sheet, "%s", human_number(group_figure(row.group, "jobs")).text),
        wait_text(sheet, row.group, "wait.mean"),
        wait_text(sheet, row.group, "replayed_wait.mean"),
        wait_text(sheet, row.group, "wait.p95"),
        wait_text(sheet, row.group, "replayed_wait.p95"),
        sheet_format(sheet, "%s", human_percent(group_figure(row.group, "fit_share")).text),
    };
    sheet_row(sheet, false);
    sheet_cells(sheet, cells, LENGTH(cells));
}

static void add_groups_table(struct sheet *sheet, const json_t *recorded, group_list groups)
{
    static const char *const TITLES[] = {
        "Replay of", "agreement",    "jobs",     "recorded mean",
        "replayed",  "recorded p95", "replayed", "had room",
    };

    sheet_gap(sheet);
    sheet_table(sheet, 2);
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    add_group_row(sheet, (struct named_group){.name = "all jobs", .group = recorded});
    for (size_t index = 0; index < groups.count && index < MAX_GROUP_ROWS; index++)
        add_group_row(sheet, groups.items[index]);
    if (groups.count > MAX_GROUP_ROWS)
        sheet_note(sheet, "The other partitions are in the JSON summary.");
    sheet_gap(sheet);
}

static void add_replay_facts(struct sheet *sheet, const json_t *recorded)
{
    const char *keys = "";
    size_t index;
    const json_t *key;
    json_array_foreach (json_object_get(recorded, "replayed_without"), index, key)
        if (json_is_string(key))
            keys = words_join(&sheet->arena, keys, ", ", json_string_value(key));
    if (*keys)
        sheet_fact(sheet, "Replay",
                   sheet_format(sheet,
                                "without what the command line changes (%s). If that is how the "
                                "site was, put it in a scenario file",
                                keys));
}

static void add_doubt_facts(struct sheet *sheet, const json_t *recorded)
{
    if (!flag_is_set(recorded, "room_is_by_node"))
        sheet_fact(sheet, "Room",
                   "counted for each pool as a whole, as the trace does not name these nodes. A "
                   "wait for room on one node may then count as unexplained");
    if (!flag_is_set(recorded, "has_site_folder"))
        return;

    size_t index;
    const json_t *export;
    json_array_foreach (json_object_get(recorded, "missing_exports"), index, export)
        sheet_fact(sheet, "Export with", json_text(export, "command"));
}

// A range only adds to the replay's waits, so it is no warning where those are too long already.
static void explain_poor_replay(struct sheet *sheet, const json_t *recorded, bool has_range)
{
    struct named_group leading = leading_group(recorded);
    if (!sheet->answer || !is_poor(leading.group))
        return;

    const char *wait = wait_text(sheet, leading.group, "wait.mean");
    if (replay_waits_longer(leading.group))
        sheet_explain(sheet, sheet_format(sheet,
                                          "These waits may be too long: the site's real %s waited "
                                          "%s on average, and longer in the replay.",
                                          leading.name, wait));
    else if (!has_range)
        sheet_explain(sheet, sheet_format(sheet,
                                          "The site's real %s waited %s on average, which the "
                                          "replay does not reproduce.",
                                          leading.name, wait));
}

static void add_agreement(struct sheet *sheet, const json_t *summary, const json_t *recorded)
{
    group_list groups = list_groups(sheet, recorded);
    bool all_is_good = is_good(recorded);
    for (size_t index = 0; index < groups.count; index++)
        all_is_good = all_is_good && is_good(groups.items[index].group);

    sheet_gap(sheet);
    enum sheet_section before = sheet_section(sheet, SECTION_ANSWER);
    sheet_fact(sheet, "Agreement", agreement_words(sheet, recorded, groups));
    bool has_range = sheet_add_range(sheet, summary);
    explain_poor_replay(sheet, recorded, has_range);
    if (!all_is_good)
        sheet_fact(sheet, "Would help", help_words(sheet, recorded));

    sheet_section(sheet, SECTION_DETAILS);
    if (!all_is_good)
        add_doubt_facts(sheet, recorded);
    add_replay_facts(sheet, recorded);
    if (groups.count > 0 && !all_is_good)
        add_groups_table(sheet, recorded, groups);

    sheet_add_range_table(sheet, summary);
    sheet_section(sheet, before);
    array_free(&groups);
}

void sheet_add_agreement(struct sheet *sheet, const json_t *summary)
{
    json_t *recorded = json_object_get(summary, "recorded");
    if (!*json_text(recorded, "agreement"))
        return;

    // The replay is held against the site's own jobs, which need not be those of the run.
    json_t *of_site = json_copy(recorded);
    json_object_update(of_site, json_object_get(recorded, "site"));
    add_agreement(sheet, summary, of_site);
    json_decref(of_site);
}
