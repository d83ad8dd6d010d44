// From a record of Slurm's accounting to a job.
#include "workloads/sacct.h"

#include <string.h>

#include "base/format.h"

struct sacct_record sacct_blank(size_t line)
{
    return (struct sacct_record){line,         .submit = -1,  .eligible = -1, .start = -1,
                                 .end = -1,    .elapsed = -1, .limit = -1,    .cpus = -1,
                                 .memory = -1, .gpus = -1,    .nodes = -1};
}

// Dumps of periods that overlap both have the jobs that ran across the border.
static bool is_repeated(struct sacct *sacct, const struct sacct_record *record)
{
    size_t before = intern_count(&sacct->seen);
    return record->id && record->start >= 0 &&
           intern_name(&sacct->seen,
                       phrase_of("%llx %.70s", (long long)record->start, record->id).text) < before;
}

static void set_if_known(struct draft *draft, enum field field, int64_t number)
{
    if (number > 0 || (number == 0 && !FIELDS[field].positive))
        draft_set_number(draft, field, number);
}

bool sacct_add(struct sacct *sacct, const struct sacct_record *record, struct error *error)
{
    int64_t runtime = record->elapsed >= 0                     ? record->elapsed
                      : record->start >= 0 && record->end >= 0 ? record->end - record->start
                                                               : -1;
    // A job that waits for another, or for its begin time, is not yet in the queue.
    int64_t submit =
        most(record->submit,
             record->start >= 0 ? least(record->eligible, record->start) : record->eligible);
    submit = submit >= 0 ? submit : record->start;
    const char *flaw = record->start < 0 && runtime <= 0 ? "for jobs that never started"
                       : runtime < 0                ? "for jobs that had not ended, without Elapsed"
                       : submit < 0                 ? "without a submit time"
                       : is_repeated(sacct, record) ? "that repeat an earlier one"
                                                    : NULL;
    if (flaw) {
        trace_skip(sacct->trace, record->line, flaw);
        return true;
    }
    struct draft draft = {.is_foreign = true, .origin = {sacct->trace->text->path, record->line}};
    const char *const texts[][2] = {{"id", record->id},
                                    {"user", record->user},
                                    {"partition", record->partition},
                                    {"gpu_model", record->gpu_model}};
    for (size_t index = 0; index < LENGTH(texts); index++)
        if (texts[index][1] && *texts[index][1])
            draft_set_text(&draft, names_find(NAMES(FIELDS), texts[index][0]), texts[index][1]);
    draft_set_number(&draft, FIELD_SUBMIT, submit);
    draft_set_number(&draft, FIELD_RUNTIME, runtime);
    set_if_known(&draft, FIELD_RECORDED_WAIT,
                 record->submit >= 0 && record->start >= 0 ? record->start - submit : -1);
    set_if_known(&draft, FIELD_LIMIT, record->limit);
    set_if_known(&draft, FIELD_CPUS, least(record->cpus * WHOLE, AMOUNT_MAX));
    set_if_known(&draft, FIELD_GPUS, least(record->gpus * WHOLE, AMOUNT_MAX));
    set_if_known(&draft, FIELD_MEMORY, record->memory);
    set_if_known(&draft, FIELD_NODES, record->nodes);
    sacct->running += record->is_running;
    if (record->has_shards)
        warn(sacct->trace->warnings,
             "%s: shards and MPS in a trace are not modelled; those jobs take no GPU",
             sacct->trace->text->path);
    return builder_add(sacct->trace->builder, &draft, error);
}

void sacct_finish(struct sacct *sacct)
{
    sacct->trace->builder->notes.dated = true;
    if (sacct->running)
        warn(sacct->trace->warnings, "%s: %s had not ended, and count with the run time so far",
             sacct->trace->text->path, human_count((double)sacct->running, "job").text);
    intern_free(&sacct->seen);
}
