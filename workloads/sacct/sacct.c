// From the records of Slurm's accounting to jobs.
#include "workloads/sacct/sacct.h"

#include "base/util/format.h"

// Why a record tells of no job in the queue, or NULL.
static const char *flaw_of(const struct sacct_record *record, int64_t latest)
{
    int64_t arrival = sacct_arrival(record);
    if (arrival < 0)
        return "without a submit time";
    if (sacct_has_started(record))
        return record->elapsed < 0 ? "without a run time" : NULL;
    if (record->was_never_eligible || arrival > latest)
        return "of jobs that were never eligible to start (held, or waiting for a job or a date)";
    if (record->progress == SACCT_LEFT_QUEUE && record->end <= arrival)
        return "of jobs that were refused or withdrawn before they waited";
    return NULL;
}

static void drop_flawed(struct sacct *sacct)
{
    int64_t latest = sacct_latest_time(sacct);
    size_t kept = 0;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        const char *flaw = flaw_of(record, latest);
        if (flaw)
            trace_skip(sacct->trace, record->line, flaw);
        else
            sacct->records.items[kept++] = *record;
    }
    sacct->records.count = kept;
}

static bool holds_gpus(const struct tres *tres)
{
    return tres->gpus > 0 || tres->shards > 0 || tres->mps > 0;
}

static void set_number(struct job_spec *spec, enum field field, int64_t number)
{
    if (number > 0 || (number == 0 && !FIELDS[field].positive))
        job_spec_set_number(spec, field, number);
}

static void set_text(struct job_spec *spec, enum field field, const char *text)
{
    if (text)
        job_spec_set_text(spec, field, text);
}

static void set_size(struct job_spec *spec, const struct tres *tres, bool shows_gpus)
{
    int64_t nodes = max_i64(tres->nodes, 1);
    set_number(spec, FIELD_CPUS, min_i64(tres->cpus * WHOLE, AMOUNT_MAX));
    set_number(spec, FIELD_MEMORY, tres->memory);
    set_number(spec, FIELD_NODES, tres->nodes);
    set_text(spec, FIELD_GPU_MODEL, tres->gpu_model);
    // Where other jobs show GPUs, one that shows none had none.
    if (shows_gpus)
        job_spec_set_number(spec, FIELD_GPUS, min_i64(max_i64(tres->gpus, 0) * WHOLE, AMOUNT_MAX));
    if (tres->gpus <= 0 && tres->shards > 0)
        job_spec_set_number(spec, FIELD_SHARDS, (tres->shards + nodes - 1) / nodes);
    if (tres->gpus <= 0 && tres->mps > 0)
        job_spec_set_number(spec, FIELD_MPS, (tres->mps + nodes - 1) / nodes);
    if (tres->others)
        job_spec_set(spec, FIELD_RESOURCES, (union value){.resources = tres->others});
}

// A suspended job gives up its CPUs and keeps its GPUs. So one with GPUs lasts its whole time, with
// fewer CPUs in proportion, and one without lasts as long as it ran.
static void add_suspension(struct job_spec *spec, const struct sacct_record *record)
{
    int64_t whole = min_i64(record->elapsed + record->suspended, DURATION_MAX);
    job_spec_set_number(spec, FIELD_RUNTIME, whole);
    if (record->limit > 0)
        job_spec_set_number(spec, FIELD_LIMIT,
                            min_i64(record->limit + record->suspended, DURATION_MAX));
    if (spec->given & field_bit(FIELD_CPUS))
        spec->values[FIELD_CPUS].number =
            (int64_t)((wide_int)spec->values[FIELD_CPUS].number * record->elapsed / whole);
}

// With counts, as in a100*1, only some of a job's nodes need a feature.
static const char *constraint_of(const struct sacct *sacct, const struct sacct_record *record)
{
    if (!record->constraint || !strchr(record->constraint, '*') || record->tres.nodes <= 1)
        return record->constraint;
    warn(sacct->trace->warnings,
         "%s: counts in Constraints are not modelled, so such jobs may use any nodes",
         sacct->trace->text->path);
    return NULL;
}

static bool add_job(struct sacct *sacct, const struct sacct_record *record, bool shows_gpus,
                    struct error *error)
{
    struct job_spec spec = {.is_foreign = true, .origin = sacct_origin(sacct, record->line)};
    int64_t arrival = sacct_arrival(record);
    spec.never_started = !sacct_has_started(record);
    set_text(&spec, FIELD_ID, record->id);
    set_text(&spec, FIELD_USER, record->user);
    set_text(&spec, FIELD_PARTITION, record->partition);
    set_text(&spec, FIELD_CONSTRAINT, constraint_of(sacct, record));
    set_text(&spec, FIELD_THROTTLE, record->throttle);
    set_text(&spec, FIELD_RECORDED_NODES, record->node_list);
    set_size(&spec, &record->tres, shows_gpus);

    job_spec_set_number(&spec, FIELD_SUBMIT, arrival);
    job_spec_set_number(&spec, FIELD_RUNTIME, record->elapsed);
    set_number(&spec, FIELD_LIMIT, record->limit);
    if (record->submit >= 0 && record->start >= 0)
        job_spec_set_number(&spec, FIELD_RECORDED_WAIT, max_i64(record->start - arrival, 0));
    if (record->progress == SACCT_LEFT_QUEUE)
        job_spec_set_number(&spec, FIELD_CANCEL, record->end);
    if (record->suspended > 0 && holds_gpus(&record->tres))
        add_suspension(&spec, record);
    return stream_builder_add(sacct->trace->builder, &spec, error);
}

static void tell_of_assumptions(const struct sacct *sacct, const size_t *counts)
{
    struct warnings *warnings = sacct->trace->warnings;
    const char *path = sacct->trace->text->path;
    if (counts[SACCT_RUNNING])
        warn(warnings, "%s: %s still running at the export: replayed with the run time so far",
             path, human_count((double)counts[SACCT_RUNNING], "job").text);
    if (counts[SACCT_PENDING])
        warn(warnings,
             "%s: %s still pending at the export: replayed with run times estimated from like jobs",
             path, human_count((double)counts[SACCT_PENDING], "job").text);
    if (counts[SACCT_LEFT_QUEUE])
        warn(warnings,
             "%s: %s cancelled while waiting: replayed until then, with estimated run times", path,
             human_count((double)counts[SACCT_LEFT_QUEUE], "job").text);
}

static void tell_of_oddities(const struct sacct *sacct)
{
    struct warnings *warnings = sacct->trace->warnings;
    const char *path = sacct->trace->text->path;
    const char *first_cluster = sacct->records.items[0].cluster;
    size_t runaways = 0;
    bool has_cut_user = false;
    bool has_several_clusters = false;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        runaways += record->is_runaway;
        has_cut_user |= record->user && strchr(record->user, '+');
        has_several_clusters |=
            first_cluster && record->cluster && record->cluster != first_cluster;
    }
    if (runaways)
        warn(warnings,
             "%s: %s shown as running over a day past the limit: taken to have ended at the limit",
             path, human_count((double)runaways, "job").text);
    if (has_cut_user)
        warn(warnings,
             "%s: users' names are cut short, so some may count as one; sacct -P cuts nothing",
             path);
    if (has_several_clusters)
        warn(warnings,
             "%s: the jobs of several clusters are all replayed on one; sacct -M NAME exports one "
             "alone",
             path);
}

bool sacct_finish(struct sacct *sacct, struct error *error)
{
    struct trace_notes *notes = &sacct->trace->builder->notes;
    if (sacct->records.count == 0 && sacct->steps > 0)
        return fail_at(error, sacct_origin(sacct, 0),
                       "every row is a step of a job, and none is a job; get the jobs with: %s",
                       SACCT_COMMAND);
    if (!sacct_settle_times(sacct, error))
        return false;
    sacct_drop_repeats(sacct);
    drop_flawed(sacct);
    if (sacct->records.count == 0)
        return true;
    notes->dated = true;
    notes->has_period = sacct_infer_period(sacct, &notes->period);
    notes->gap = sacct_find_gap(sacct);
    sacct_estimate_runtimes(sacct);

    bool shows_gpus = false;
    for (size_t index = 0; index < sacct->records.count; index++)
        shows_gpus |= holds_gpus(&sacct->records.items[index].tres);
    notes->shows_no_gpus = !shows_gpus;
    notes->has_tres_columns = sacct->has_tres;

    size_t counts[SACCT_ENDED + 1] = {0};
    stream_builder_expect(sacct->trace->builder, sacct->records.count);
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (record->elapsed < 0) {
            trace_skip(sacct->trace, record->line,
                       "of waiting jobs with neither a limit nor a like job that ran");
            continue;
        }
        if (!add_job(sacct, record, shows_gpus, error))
            return false;
        counts[record->progress] += !record->is_runaway;
    }
    tell_of_assumptions(sacct, counts);
    tell_of_oddities(sacct);
    return true;
}
