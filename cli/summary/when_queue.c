// The sheet of `when` for the whole queue: how long each partition's queue is, and the starts of
// the jobs that the reader is most likely to care about.
#include "cli/summary/when.h"

#include <math.h>
#include <string.h>

#include "base/util/intern.h"
#include "base/util/sort.h"
#include "cli/summary/words.h"

enum { MAX_LINES = 30, MAX_ENDLESS_LINES = 8, MAX_IDS_NAMED = 3 };

typedef ARRAY(const json_t *) row_array;

// Rows that have something in common, in order of their starts.
struct row_groups {
    struct intern keys;
    ARRAY(row_array) groups; // by key
};

static void groups_add(struct row_groups *groups, const char *key, const json_t *row)
{
    uint32_t number = intern_add_text(&groups->keys, key);
    if (number == groups->groups.count)
        array_push(&groups->groups, (row_array){0});
    array_push(&groups->groups.items[number], row);
}

static void groups_free(struct row_groups *groups)
{
    for (size_t index = 0; index < groups->groups.count; index++)
        array_free(&groups->groups.items[index]);
    array_free(&groups->groups);
    intern_free(&groups->keys);
}

static bool has_start(const json_t *row)
{
    return !isnan(start_of(row));
}

struct sort_key {
    double start;
    size_t place; // in the summary
};

static int compare_keys(const void *left, const void *right)
{
    const struct sort_key *a = left;
    const struct sort_key *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

// The waiting jobs, the earliest start first, and last those that have none.
static row_array list_waiting(const json_t *rows)
{
    ARRAY(struct sort_key) keys = {0};
    size_t place;
    const json_t *row;
    json_array_foreach (rows, place, row) {
        struct sort_key key = {.start = has_start(row) ? start_of(row) : INFINITY, .place = place};
        if (text_is(row, "state", "pending"))
            array_push(&keys, key);
    }
    array_sort(&keys, compare_keys);

    row_array waiting = {0};
    for (size_t index = 0; index < keys.count; index++)
        array_push(&waiting, json_array_get(rows, keys.items[index].place));
    array_free(&keys);
    return waiting;
}

static size_t count_with_start(const row_array *rows)
{
    size_t count = 0;
    while (count < rows->count && has_start(rows->items[count]))
        count++;
    return count;
}

static bool some_row_has(const row_array *rows, const char *path)
{
    for (size_t index = 0; index < rows->count; index++) {
        if (*json_text(rows->items[index], path))
            return true;
    }
    return false;
}

static const char *start_cell(struct sheet *sheet, const json_t *row)
{
    return clock_words(sheet, json_text(row, "start_at"));
}

static void add_partition_row(struct sheet *sheet, const row_array *rows)
{
    double gpus = 0;
    for (size_t index = 0; index < rows->count; index++)
        gpus += json_number_at(rows->items[index], "gpus");

    size_t starting = count_with_start(rows);
    sheet_row(sheet, false);
    const char *partition = json_text(rows->items[0], "partition");
    sheet_cell(sheet, *partition ? partition : "all");
    sheet_cell(sheet, human_number((double)rows->count).text);
    sheet_cell(sheet, human_number(gpus).text);
    sheet_cell(sheet, start_cell(sheet, rows->items[0]));
    sheet_cell(sheet, start_cell(sheet, rows->items[starting > 0 ? (starting - 1) / 2 : 0]));
    sheet_cell(sheet, start_cell(sheet, rows->items[starting > 0 ? starting - 1 : 0]));
    sheet_cell(sheet, human_number((double)(rows->count - starting)).text);
}

static void add_partitions_table(struct sheet *sheet, const row_array *waiting)
{
    static const char *const TITLES[] = {"waiting",      "GPUs",       "next start",
                                         "median start", "last start", "no start"};
    struct row_groups partitions = {0};
    for (size_t index = 0; index < waiting->count; index++)
        groups_add(&partitions, json_text(waiting->items[index], "partition"),
                   waiting->items[index]);

    sheet_table(sheet, 1);
    sheet_cell(sheet, some_row_has(waiting, "partition") ? "Partition" : "Queue");
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    for (size_t index = 0; index < partitions.groups.count; index++)
        add_partition_row(sheet, &partitions.groups.items[index]);
    groups_free(&partitions);
}

// The id of a job, or of the array whose task it is.
static struct phrase array_id_of(const json_t *row)
{
    const char *id = json_text(row, "id");
    return phrase_of("%.*s", (int)strcspn(id, "_"), id);
}

// One line is for a job, or for the tasks of an array, of which it shows the first to start.
static void add_job_line(struct sheet *sheet, const row_array *tasks, bool has_partitions,
                         bool has_ranges)
{
    const json_t *row = tasks->items[0];
    const char *id = json_text(row, "id");
    if (tasks->count > 1)
        id = sheet_format(sheet, "%s +%s", id, human_number((double)tasks->count - 1).text);

    double gpus = json_number_at(row, "gpus");
    double limit = json_number_at(row, "limit");
    sheet_row(sheet, false);
    sheet_cell(sheet, id);
    sheet_cell(sheet, json_text(row, "user"));
    if (has_partitions)
        sheet_cell(sheet, *json_text(row, "partition") ? json_text(row, "partition") : "-");
    sheet_cell(sheet, reason_words(json_text(row, "reason"), gpus > 0));
    sheet_cell(sheet, human_number(gpus).text);
    sheet_cell(sheet, isnan(limit) ? "none" : human_duration(limit).text);
    sheet_cell(sheet, start_cell(sheet, row));
    if (has_ranges)
        sheet_cell(sheet, likely_words(sheet, row));
    else
        sheet_cell(sheet, has_start(row) ? human_duration(start_of(row)).text : "-");
}

static struct row_groups group_by_array(const row_array *rows)
{
    struct row_groups arrays = {0};
    for (size_t index = 0; index < rows->count; index++)
        groups_add(&arrays, array_id_of(rows->items[index]).text, rows->items[index]);
    return arrays;
}

static void add_jobs_table(struct sheet *sheet, const row_array *rows)
{
    static const char *const TITLES[] = {"waits for", "GPUs", "limit", "start by limits"};
    bool has_ranges = some_row_has(rows, "likely.early_at");
    bool has_partitions = some_row_has(rows, "partition");
    sheet_table(sheet, has_partitions ? 4 : 3);
    sheet_cell(sheet, "Job");
    sheet_cell(sheet, "user");
    if (has_partitions)
        sheet_cell(sheet, "partition");
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    sheet_cell(sheet, has_ranges ? "likely start" : "in");

    struct row_groups arrays = group_by_array(rows);
    size_t shown = 0;
    size_t lines = 0;
    for (; lines < arrays.groups.count && lines < MAX_LINES; lines++) {
        add_job_line(sheet, &arrays.groups.items[lines], has_partitions, has_ranges);
        shown += arrays.groups.items[lines].count;
    }

    if (shown > lines)
        sheet_note(sheet, "A + counts the further tasks of an array, which start then or later.");
    if (shown < rows->count)
        sheet_note(sheet, sheet_format(sheet,
                                       "%s more start later, or not at all. --user NAME shows one "
                                       "user's, --job ID one job, and --json all.",
                                       human_number((double)(rows->count - shown)).text));
    groups_free(&arrays);
}

// "29, 30, 31 and 12 more".
static const char *id_list(struct sheet *sheet, const row_array *rows)
{
    const char *ids = "";
    for (size_t index = 0; index < rows->count && index < MAX_IDS_NAMED; index++)
        ids = words_join(&sheet->arena, ids, ", ", json_text(rows->items[index], "id"));
    if (rows->count <= MAX_IDS_NAMED)
        return ids;
    return sheet_format(sheet, "%s and %s more", ids,
                        human_number((double)(rows->count - MAX_IDS_NAMED)).text);
}

static void add_endless_facts(struct sheet *sheet, const row_array *rows)
{
    struct row_groups reasons = {0};
    for (size_t index = count_with_start(rows); index < rows->count; index++)
        groups_add(&reasons, json_text(rows->items[index], "no_start"), rows->items[index]);

    sheet_gap(sheet);
    for (size_t index = 0; index < reasons.groups.count && index < MAX_ENDLESS_LINES; index++) {
        const row_array *group = &reasons.groups.items[index];
        const char *text = sheet_format(sheet, "%s: %s", id_list(sheet, group),
                                        json_text(group->items[0], "no_start"));
        sheet_fact(sheet, index == 0 ? "No start" : "", text);
    }
    if (reasons.groups.count > MAX_ENDLESS_LINES)
        sheet_fact(sheet, "", "and others, for other reasons; --json has each job's `no_start`");
    groups_free(&reasons);
}

// `whose` is "the" or "u1's".
static const char *starts_answer(struct sheet *sheet, const row_array *rows, const char *whose)
{
    size_t starting = count_with_start(rows);
    struct phrase jobs = human_count((double)rows->count, "waiting job");
    if (starting == 0 && some_row_has(rows, "likely.early_at"))
        return sheet_format(sheet,
                            "Limits give no start for %s %s; the table has the likely starts.",
                            whose, jobs.text);
    if (starting == 0)
        return sheet_format(sheet, "No start can be given for %s %s.", whose, jobs.text);

    const char *first = start_words(sheet, rows->items[0]);
    if (starting == 1)
        return sheet_format(sheet, "By limits, job %s starts %s.", json_text(rows->items[0], "id"),
                            first);
    return sheet_format(sheet, "By limits, the first of %s %s starts %s; the last %s.", whose,
                        jobs.text, first, start_words(sheet, rows->items[starting - 1]));
}

static void add_jobs(struct sheet *sheet, const row_array *rows, const char *whose)
{
    add_jobs_table(sheet, rows);
    add_endless_facts(sheet, rows);
    sheet->answer = starts_answer(sheet, rows, whose);

    size_t endless = rows->count - count_with_start(rows);
    if (endless > 0 && endless < rows->count)
        sheet_explain(sheet, sheet_format(sheet, "No start can be given for %s.",
                                          human_count((double)endless, "other job").text));
}

// A short queue is shown whole, unless --user asks for less.
static bool shows_only_own(const json_t *summary, const row_array *waiting, const row_array *own)
{
    if (text_is(summary, "user_from", "option"))
        return true;
    return own->count > 0 && waiting->count > MAX_LINES;
}

void sheet_add_when_queue(struct sheet *sheet, const json_t *summary)
{
    row_array waiting = list_waiting(json_object_get(summary, "jobs"));
    if (waiting.count == 0) {
        sheet->answer = "No job waits. --request says when a new one would start.";
        return;
    }

    const char *user = json_text(summary, "user");
    row_array own = {0};
    for (size_t index = 0; index < waiting.count; index++) {
        if (*user && text_is(waiting.items[index], "user", user))
            array_push(&own, waiting.items[index]);
    }

    add_partitions_table(sheet, &waiting);
    if (!shows_only_own(summary, &waiting, &own))
        add_jobs(sheet, &waiting, "the");
    else if (own.count > 0)
        add_jobs(sheet, &own, sheet_format(sheet, "%s's", user));
    else
        sheet->answer = sheet_format(sheet, "No job of %s waits.", user);

    array_free(&own);
    array_free(&waiting);
}
