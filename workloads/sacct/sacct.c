// Turns the collected records of Slurm's accounting into jobs, and warns of what it had to assume.
#include "workloads/sacct/sacct.h"

#include "base/util/format.h"
#include "workloads/sacct/sacct_columns.h"

// Why a record stands for no job that was ever in the queue, or NULL if it does stand for one.
static const char *reason_to_skip(const struct sacct_record *record, int64_t latest_time)
{
    int64_t arrival = sacct_arrival(record);
    if (arrival < 0)
        return "without a submit time";
    if (sacct_has_started(record))
        return record->elapsed < 0 ? "without a run time" : NULL;
    if (record->was_never_eligible || arrival > latest_time)
        return "of jobs that were never eligible to start (held, or waiting for a job or a date)";
    if (record->progress == SACCT_LEFT_QUEUE && record->end <= arrival)
        return "of jobs that were refused or withdrawn before they waited";
    return NULL;
}

static void drop_unusable_records(struct sacct *sacct)
{
    int64_t latest_time = sacct_latest_time(sacct);
    size_t kept = 0;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        const char *reason = reason_to_skip(record, latest_time);
        if (reason) {
            trace_skip(sacct->trace, record->line, reason);
            continue;
        }
        sacct->records.items[kept] = *record;
        kept++;
    }
    sacct->records.count = kept;
}

static bool holds_gpus(const struct sacct_tres *tres)
{
    return tres->gpus > 0 || tres->shards > 0 || tres->mps > 0;
}

static bool any_job_holds_gpus(const struct sacct *sacct)
{
    for (size_t index = 0; index < sacct->records.count; index++)
        if (holds_gpus(&sacct->records.items[index].tres))
            return true;
    return false;
}

static void set_text_if_known(struct job_spec *spec, enum field field, const char *text)
{
    if (text)
        job_spec_set_text(spec, field, text);
}

// With counts, as in a100*1, only some of a job's nodes need a feature.
static void drop_counted_constraint(const struct sacct *sacct, struct sacct_record *record)
{
    bool has_counts = record->constraint && strchr(record->constraint, '*');
    if (!has_counts || record->tres.nodes <= 1)
        return;

    record->constraint = NULL;
    warn(sacct->trace->warnings,
         "%s: counts in Constraints are not modelled, so such jobs may use any nodes",
         sacct->trace->text->path);
}

static void set_texts(struct job_spec *spec, struct sacct_record *record)
{
    set_text_if_known(spec, FIELD_ID, record->id);
    set_text_if_known(spec, FIELD_THROTTLE, record->throttle);
    for (size_t index = 0; index < SACCT_COLUMN_COUNT; index++) {
        const struct sacct_column_info *column = &SACCT_COLUMNS[index];
        if (column->is_job_field)
            set_text_if_known(spec, column->field, *sacct_record_text(record, column));
    }
}

static int64_t amount_of(int64_t count)
{
    return min_i64(count * WHOLE, AMOUNT_MAX);
}

static void set_gpus(struct job_spec *spec, const struct sacct_tres *tres, bool file_shows_gpus)
{
    set_text_if_known(spec, FIELD_GPU_MODEL, tres->gpu_model);
    set_text_if_known(spec, FIELD_RECORDED_GPU_MODEL, tres->given_gpu_model);

    // Where other jobs show GPUs, one that shows none had none.
    if (file_shows_gpus)
        job_spec_set_number(spec, FIELD_GPUS, amount_of(max_i64(tres->gpus, 0)));
    if (tres->gpus > 0)
        return;

    // sacct gives the shards and the MPS of the whole job, and these fields are for each node.
    int64_t nodes = max_i64(tres->nodes, 1);
    if (tres->shards > 0)
        job_spec_set_number(spec, FIELD_SHARDS, (tres->shards + nodes - 1) / nodes);
    if (tres->mps > 0)
        job_spec_set_number(spec, FIELD_MPS, (tres->mps + nodes - 1) / nodes);
}

static void set_size(struct job_spec *spec, const struct sacct_tres *tres, bool file_shows_gpus)
{
    if (tres->cpus >= 0)
        job_spec_set_number(spec, FIELD_CPUS, amount_of(tres->cpus));
    if (tres->memory >= 0)
        job_spec_set_number(spec, FIELD_MEMORY, tres->memory);
    if (tres->nodes > 0)
        job_spec_set_number(spec, FIELD_NODES, tres->nodes);
    if (tres->others)
        job_spec_set(spec, FIELD_RESOURCES, (union value){.resources = tres->others});
    set_gpus(spec, tres, file_shows_gpus);
}

static void set_times(struct job_spec *spec, const struct sacct_record *record)
{
    int64_t arrival = sacct_arrival(record);
    job_spec_set_number(spec, FIELD_SUBMIT, arrival);
    job_spec_set_number(spec, FIELD_RUNTIME, record->elapsed);

    if (record->limit > 0)
        job_spec_set_number(spec, FIELD_LIMIT, record->limit);
    if (record->submit >= 0 && record->start >= 0)
        job_spec_set_number(spec, FIELD_RECORDED_WAIT, max_i64(record->start - arrival, 0));
    if (record->progress == SACCT_LEFT_QUEUE)
        job_spec_set_number(spec, FIELD_CANCEL, record->end);
}

// A suspended job gives up its CPUs and keeps its GPUs. So a job with GPUs lasts its whole time,
// with fewer CPUs in proportion, and a job without lasts only as long as it ran.
static void apply_suspension(struct job_spec *spec, const struct sacct_record *record)
{
    if (record->suspended <= 0 || !holds_gpus(&record->tres))
        return;

    int64_t whole_time = min_i64(record->elapsed + record->suspended, DURATION_MAX);
    job_spec_set_number(spec, FIELD_RUNTIME, whole_time);

    if (record->limit > 0) {
        int64_t limit = min_i64(record->limit + record->suspended, DURATION_MAX);
        job_spec_set_number(spec, FIELD_LIMIT, limit);
    }
    if (job_spec_has(spec, FIELD_CPUS)) {
        wide_int cpu_time = (wide_int)job_spec_number(spec, FIELD_CPUS, 0) * record->elapsed;
        job_spec_set_number(spec, FIELD_CPUS, (int64_t)(cpu_time / whole_time));
    }
}

// If the replay evicts a run that was evicted in fact, it must not run again: the records have the
// next run already, or show that there was none.
static void set_ending(struct job_spec *spec, const struct sacct_record *record)
{
    if (record->has_failed && sacct_has_started(record))
        job_spec_set_number(spec, FIELD_FAILS, true);
    if (record->was_evicted)
        job_spec_set_number(spec, FIELD_REQUEUE, CHOICE_NO);
}

static bool add_job(struct sacct *sacct, struct sacct_record *record, bool file_shows_gpus,
                    struct error *error)
{
    struct job_spec spec = {
        .is_foreign = true,
        .never_started = !sacct_has_started(record),
        .origin = sacct_origin(sacct, record->line),
    };
    drop_counted_constraint(sacct, record);
    set_texts(&spec, record);
    set_size(&spec, &record->tres, file_shows_gpus);
    set_times(&spec, record);
    set_ending(&spec, record);
    apply_suspension(&spec, record);
    return stream_builder_add(sacct->trace->builder, &spec, error);
}

static bool add_jobs(struct sacct *sacct, bool file_shows_gpus, struct error *error)
{
    stream_builder_expect(sacct->trace->builder, sacct->records.count);
    for (size_t index = 0; index < sacct->records.count; index++) {
        struct sacct_record *record = &sacct->records.items[index];
        if (record->elapsed < 0) {
            trace_skip(sacct->trace, record->line,
                       "of waiting jobs with neither a limit nor a like job that ran");
            continue;
        }
        if (!add_job(sacct, record, file_shows_gpus, error))
            return false;
    }
    return true;
}

// Warns that so many jobs are as `description` says, unless there are none.
static void warn_of_jobs(const struct sacct *sacct, size_t count, const char *description)
{
    if (count > 0)
        warn(sacct->trace->warnings, "%s: %s %s", sacct->trace->text->path,
             human_count((double)count, "job").text, description);
}

// Warns of the jobs whose true run time the records do not have.
static void warn_of_assumed_runtimes(const struct sacct *sacct)
{
    size_t by_progress[SACCT_PROGRESS_COUNT] = {0};
    size_t runaways = 0;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (record->is_runaway)
            runaways++;
        else if (record->elapsed >= 0)
            by_progress[record->progress]++;
    }

    warn_of_jobs(sacct, by_progress[SACCT_RUNNING],
                 "still running at the export: replayed with the run time so far");
    warn_of_jobs(sacct, by_progress[SACCT_PENDING],
                 "still pending at the export: replayed with run times estimated from like jobs");
    warn_of_jobs(sacct, by_progress[SACCT_LEFT_QUEUE],
                 "cancelled while waiting: replayed until then, with estimated run times");
    warn_of_jobs(sacct, runaways,
                 "shown as running over a day past the limit: taken to have ended at the limit");
}

// Warns if different users, or different clusters, may be taken for one.
static void warn_of_merged_names(const struct sacct *sacct)
{
    const char *first_cluster = sacct->records.items[0].cluster;
    bool has_truncated_user = false;
    bool has_several_clusters = false;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (record->user && strchr(record->user, '+'))
            has_truncated_user = true;
        if (first_cluster && record->cluster && record->cluster != first_cluster)
            has_several_clusters = true;
    }

    struct warnings *warnings = sacct->trace->warnings;
    const char *path = sacct->trace->text->path;
    if (has_truncated_user)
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
    if (sacct->records.count == 0 && sacct->step_count > 0)
        return fail_at(error, sacct_origin(sacct, 0),
                       "every row is a step of a job, and none is a job; get the jobs with: %s",
                       SACCT_COMMAND);

    if (!sacct_reconcile_times(sacct, error))
        return false;
    sacct_drop_duplicates(sacct);
    drop_unusable_records(sacct);
    if (sacct->records.count == 0)
        return true;

    // The stream builder needs these notes before it gets the first job.
    bool file_shows_gpus = any_job_holds_gpus(sacct);
    struct trace_notes *notes = &sacct->trace->builder->notes;
    notes->dated = true;
    notes->has_period = sacct_infer_period(sacct, &notes->period);
    notes->gap = sacct_find_gap(sacct);
    notes->shows_no_gpus = !file_shows_gpus;
    notes->has_tres_columns = sacct->has_tres;
    notes->lacks_eligible_times = sacct->lacks_eligible;

    sacct_estimate_runtimes(sacct);
    if (!add_jobs(sacct, file_shows_gpus, error))
        return false;

    warn_of_assumed_runtimes(sacct);
    warn_of_merged_names(sacct);
    return true;
}
