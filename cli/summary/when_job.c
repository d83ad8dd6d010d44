// The sheet of `when --job`: when one job starts, what it waits for until then, and which jobs are
// in its way.
#include "cli/summary/when.h"

#include <math.h>

#include "cli/summary/causes.h"
#include "cli/summary/facts.h"
#include "cli/summary/words.h"

enum { MAX_BLOCKERS_SHOWN = 5 };

// The row of the job with this id, which the summary must have.
static const json_t *row_with_id(const json_t *summary, const char *id)
{
    size_t index;
    const json_t *row;
    json_array_foreach (json_object_get(summary, "jobs"), index, row) {
        if (text_is(row, "id", id))
            return row;
    }
    return NULL;
}

static const char *limit_text(struct sheet *sheet, const json_t *row)
{
    double limit = json_number_at(row, "limit");
    if (isnan(limit))
        return "no time limit";
    return sheet_format(sheet, "a time limit of %s", human_duration(limit).text);
}

static void add_job_fact(struct sheet *sheet, const json_t *job, const json_t *row)
{
    const char *text = sheet_format(sheet, "%s of %s, with %s: %s", json_text(row, "id"),
                                    json_text(row, "user"), limit_text(sheet, row),
                                    request_words(sheet, json_find(job, "outline.request")));
    sheet_fact(sheet, "Job", text);
}

static void add_jobs_before_fact(struct sheet *sheet, const json_t *summary, const json_t *own)
{
    const char *partition = json_text(own, "partition");
    double jobs = 0;
    size_t index;
    const json_t *row;
    json_array_foreach (json_object_get(summary, "jobs"), index, row) {
        if (text_is(row, "state", "pending") && text_is(row, "partition", partition))
            jobs += start_of(row) < start_of(own);
    }

    if (jobs > 0)
        sheet_fact(sheet, "Before it",
                   sheet_format(sheet, "%s%s%s", human_count(jobs, "waiting job").text,
                                *partition ? " in the partition " : "", partition));
}

static void add_cause_facts(struct sheet *sheet, const json_t *job, const json_t *row)
{
    const char *label = "Until then";
    for (size_t index = 0; index < cause_names().count; index++) {
        const char *cause = cause_words_at(index)->name;
        double time = json_number_at(json_object_get(job, "causes"), cause);
        if (isnan(time) || time < 1)
            continue;

        const json_t *example = json_object_get(json_object_get(job, "examples"), cause);
        const char *awaited = awaited_words(sheet, cause, json_text(example, "obstacle"), row);
        sheet_fact(sheet, label,
                   sheet_format(sheet, "%s for %s", human_duration(time).text, awaited));
        label = "";
    }
}

static void add_blocker_row(struct sheet *sheet, const json_t *row)
{
    sheet_row(sheet, false);
    sheet_cell(sheet, json_text(row, "id"));
    sheet_cell(sheet, json_text(row, "user"));
    sheet_cell(sheet, json_text(row, "state"));
    sheet_cell(sheet, human_number(json_number_at(row, "gpus")).text);
    sheet_cell(sheet, clock_words(sheet, json_text(row, "start_at")));

    bool has_limit = !isnan(json_number_at(row, "limit"));
    sheet_cell(sheet, has_limit ? clock_words(sheet, json_text(row, "end_at")) : "no limit");
}

static void add_blockers_table(struct sheet *sheet, const json_t *summary, const json_t *job)
{
    static const char *const TITLES[] = {"In its way", "user",  "state",
                                         "GPUs",       "start", "end by limit"};
    const json_t *blockers = json_object_get(job, "blockers");
    if (json_array_size(blockers) == 0)
        return;

    sheet_table(sheet, 3);
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    for (size_t index = 0; index < json_array_size(blockers) && index < MAX_BLOCKERS_SHOWN; index++)
        add_blocker_row(sheet,
                        row_with_id(summary, json_string_value(json_array_get(blockers, index))));
}

static void add_running_answer(struct sheet *sheet, const json_t *row)
{
    sheet->answer = sheet_format(sheet, "Job %s has been running since %s.", json_text(row, "id"),
                                 clock_words(sheet, json_text(row, "start_at")));
    if (*json_text(row, "end_at"))
        sheet_explain(sheet, sheet_format(sheet, "By its limit it ends on %s.",
                                          clock_words(sheet, json_text(row, "end_at"))));
}

void sheet_add_when_job(struct sheet *sheet, const json_t *summary)
{
    const json_t *job = json_object_get(summary, "job");
    const char *id = json_text(job, "id");
    const json_t *row = row_with_id(summary, id);
    add_job_fact(sheet, job, row);
    if (text_is(row, "state", "running")) {
        add_running_answer(sheet, row);
        return;
    }

    add_awaited_fact(sheet, row);
    if (isnan(start_of(row))) {
        sheet->answer = sheet_format(sheet, "No start can be given for job %s: %s.", id,
                                     json_text(row, "no_start"));
    } else {
        add_cause_facts(sheet, job, row);
        add_jobs_before_fact(sheet, summary, row);
        sheet->answer =
            sheet_format(sheet, "By limits, job %s starts %s.", id, start_words(sheet, row));
    }

    add_likely_start(sheet, summary, row);
    if (!starts_at_once(row) && !text_is(row, "reason", "held"))
        sheet_fact(sheet, "Other ways",
                   "--request with its options looks for ways to ask that start sooner");
    add_blockers_table(sheet, summary, job);
}
