// Chooses the reader and the moment, and hands the jobs to the stream as they stood then.
#include "workloads/snapshot/snapshot.h"

#include "base/util/format.h"
#include "base/util/sort.h"
#include "scheduler/scheduler.h"
#include "workloads/snapshot/snapshot_job.h"

// What is left to a job that is past its limit. Slurm looks for those every half minute, and then
// gives them another to end.
#define OVERDUE_TIME MINUTE

// The exports of one moment are made within so long of one another.
#define MAX_MOMENT_GAP (10 * MINUTE)

// Every time zone is a whole number of these away from UTC.
#define ZONE_STEP (15 * MINUTE)
#define MAX_ZONE_OFFSET (14 * HOUR)

static const struct {
    trace_recogniser *recognise;
    snapshot_reader *read;
} READERS[] = {
    {scontrol_jobs_recognise, scontrol_jobs_read},
    {squeue_json_recognise, squeue_json_read},
};

// The moment on the clock of the jobs' own times, and on that of the scenario.
struct moment {
    int64_t of_jobs;
    int64_t of_stream;
};

// How many jobs something had to be assumed for.
struct assumptions {
    size_t overdue;
    size_t unlimited;
    size_t suspended;
};

static snapshot_reader *find_reader(const struct text *text)
{
    for (size_t index = 0; index < LENGTH(READERS); index++)
        if (READERS[index].recognise(text))
            return READERS[index].read;
    return NULL;
}

bool snapshot_recognise(const struct text *text)
{
    return find_reader(text) != NULL;
}

int snapshot_detail(const struct text *text)
{
    if (!scontrol_jobs_recognise(text))
        return 0;
    return strstr(text->bytes, "DerivedExitCode=") || strstr(text->bytes, "JOB_GRES=") ? 2 : 1;
}

bool snapshot_has_jobs(const struct text *text)
{
    return strstr(text->bytes, "JobId=") || strstr(text->bytes, "\"job_id\"");
}

// For a moment in local time beside jobs in UTC. Returns how far the site's clock is ahead, or 0 if
// the gap between the two is no zone's.
static int64_t guess_zone_offset(int64_t gap)
{
    int64_t steps = (gap + MAX_ZONE_OFFSET + MINUTE) / ZONE_STEP;
    int64_t offset = steps * ZONE_STEP - MAX_ZONE_OFFSET;
    bool is_near = gap - offset >= -MINUTE && gap - offset <= MAX_MOMENT_GAP / 2;
    return is_near && llabs(offset) <= MAX_ZONE_OFFSET ? offset : 0;
}

static void warn_of_gap(const struct snapshot *snapshot, const struct trace *trace,
                        struct moment moment, bool lacks_zone)
{
    int64_t gap = moment.of_jobs - snapshot->latest;
    bool may_be_later = !snapshot->latest_is_moment && !lacks_zone;
    if (llabs(gap) <= MAX_MOMENT_GAP || (gap > 0 && may_be_later))
        return;

    const struct time_zone *zone = trace->builder->stream->notation.zone;
    warn(trace->warnings,
         "%s: the moment is taken to be %s, as given, but the jobs' own times point to %s; save "
         "the date together with the jobs, by `date -Iseconds`",
         trace->text->path, date_phrase(moment.of_stream, zone).text,
         date_phrase(snapshot->latest, zone).text);
}

static struct moment choose_moment(const struct snapshot *snapshot, const struct trace *trace)
{
    const struct stream *stream = trace->builder->stream;
    if (!stream->from.is_given || !stream->from.is_date)
        return (struct moment){.of_jobs = snapshot->latest, .of_stream = snapshot->latest};

    struct moment moment = {.of_jobs = stream->from.time, .of_stream = stream->from.time};
    if (snapshot->jobs.count == 0)
        return moment;

    bool lacks_zone = snapshot->has_unix_times && !stream->notation.zone;
    if (lacks_zone)
        moment.of_jobs -= guess_zone_offset(moment.of_stream - snapshot->latest);
    warn_of_gap(snapshot, trace, moment, lacks_zone);
    return moment;
}

// A throttle counts the jobs of one request, so all the jobs under it take that of one that waits.
// If none waits, it has nothing to hold back.
static void unify_throttled_jobs(struct snapshot *snapshot)
{
    struct intern throttles = {0};
    ARRAY(const char *) options = {0}; // by throttle
    for (size_t index = 0; index < snapshot->jobs.count; index++) {
        const struct snapshot_job *job = &snapshot->jobs.items[index];
        const char *throttle = job_spec_text(&job->spec, FIELD_THROTTLE);
        if (throttle && job->state == SNAPSHOT_WAITING &&
            intern_add_text(&throttles, throttle) == options.count)
            array_push(&options, job_spec_text(&job->spec, FIELD_SBATCH));
    }

    for (size_t index = 0; index < snapshot->jobs.count; index++) {
        struct snapshot_job *job = &snapshot->jobs.items[index];
        const char *throttle = job_spec_text(&job->spec, FIELD_THROTTLE);
        uint32_t number = throttle ? intern_find(&throttles, throttle, strlen(throttle)) : NO_INDEX;
        if (number >= options.count) {
            job_spec_unset(&job->spec, FIELD_THROTTLE);
        } else if (options.items[number]) {
            job_spec_set_text(&job->spec, FIELD_SBATCH, options.items[number]);
            job->holding_count = 0;
        }
    }
    intern_free(&throttles);
    array_free(&options);
}

// Jobs with nodes come first, and of those the ones whose holdings are known, so that the others
// share out what is left.
static int turn_of(const struct snapshot_job *job)
{
    if (!snapshot_job_has_nodes(job))
        return 2;
    return job->holding_count > 0 ? 0 : 1;
}

static int compare_jobs(const void *first, const void *second)
{
    const struct snapshot_job *a = first;
    const struct snapshot_job *b = second;
    if (turn_of(a) != turn_of(b))
        return compare_i64(turn_of(a), turn_of(b));
    if (snapshot_job_has_nodes(a) && a->started != b->started)
        return compare_i64(a->started, b->started);
    if (a->place != b->place)
        return compare_i64(a->place, b->place);
    if (a->submitted != b->submitted)
        return compare_i64(a->submitted, b->submitted);
    if (a->number != b->number)
        return compare_i64(a->number, b->number);
    return compare_i64((int64_t)a->spec.origin.line, (int64_t)b->spec.origin.line);
}

// Sets a field to the time from one date to another, if both are known and the second is later.
static void set_time_between(struct job_spec *spec, enum field field, int64_t from, int64_t to)
{
    if (from < to && to != NEVER)
        job_spec_set_number(spec, field, min_i64(to - from, DURATION_MAX));
}

static int64_t time_run(const struct snapshot_job *job, int64_t limit, int64_t now)
{
    if (job->elapsed != NEVER)
        return job->elapsed;

    // The end leaves out any time for which the job was suspended.
    int64_t since_start = max_i64(now - job->started, 0);
    if (limit == NEVER || job->ends == NEVER)
        return since_start;
    return max_i64(limit - (job->ends - now), 0);
}

static void set_running_times(struct snapshot_job *job, int64_t now, struct assumptions *assumed)
{
    struct job_spec *spec = &job->spec;
    int64_t limit = job_spec_number(spec, FIELD_LIMIT, NEVER);
    int64_t elapsed = time_run(job, limit, now);
    job_spec_set_number(spec, FIELD_ALREADY_RUNNING, true);
    set_time_between(spec, FIELD_PRIOR_WAIT, job->submitted, job->started);
    set_time_between(spec, FIELD_PRIOR_RUNTIME, 0, elapsed);
    if (job->state == SNAPSHOT_SUSPENDED)
        assumed->suspended++;
    if (limit == NEVER)
        return;

    int64_t left = limit - elapsed;
    if (left <= 0) {
        left = OVERDUE_TIME;
        assumed->overdue++;
    }
    job_spec_set_number(spec, FIELD_LIMIT, left);
}

static void set_waiting_times(struct snapshot_job *job, int64_t now)
{
    set_time_between(&job->spec, FIELD_PRIOR_WAIT, job->submitted, now);
    set_time_between(&job->spec, FIELD_PRIOR_AGE, job->ages_from, now);
    set_time_between(&job->spec, FIELD_BEGIN_AFTER, now, job->begins);
}

static void complete_spec(struct snapshot_job *job, struct moment moment, struct arena *arena,
                          struct assumptions *assumed)
{
    if (snapshot_job_has_nodes(job)) {
        set_running_times(job, moment.of_jobs, assumed);
        snapshot_job_apply_holdings(job, arena);
    } else {
        set_waiting_times(job, moment.of_jobs);
    }

    int64_t runtime = job_spec_number(&job->spec, FIELD_LIMIT, NEVER);
    if (runtime == NEVER) {
        runtime = PLANNED_WITHOUT_LIMIT;
        assumed->unlimited += job->tasks ? job->task_count : 1;
    }
    job_spec_set_number(&job->spec, FIELD_RUNTIME, runtime);
    job_spec_set_number(&job->spec, FIELD_SUBMIT, moment.of_stream);
}

static bool add_job(struct stream_builder *builder, struct snapshot_job *job, struct error *error)
{
    if (!job->tasks)
        return stream_builder_add(builder, &job->spec, error);

    size_t first = builder->workload->jobs.count;
    for (size_t index = 0; index < job->task_count; index++) {
        struct phrase id = phrase_of("%.60s_%lld", job_spec_text(&job->spec, FIELD_ID),
                                     (long long)job->tasks[index]);
        struct job_spec task = job->spec;
        job_spec_set_text(&task, FIELD_ID, id.text);
        if (!stream_builder_add(builder, &task, error))
            return false;

        // The tasks of one array do not wait for one another as singletons.
        if (builder->workload->jobs.count > first + 1)
            array_last(&builder->workload->jobs).continues_array = true;
    }
    return true;
}

static void warn_of_assumption(const struct trace *trace, size_t jobs, const char *assumption)
{
    if (jobs > 0)
        warn(trace->warnings, "%s: %s (%s)", trace->text->path, assumption,
             human_count((double)jobs, "job").text);
}

static bool add_jobs(struct snapshot *snapshot, struct trace *trace, struct error *error)
{
    struct moment moment = choose_moment(snapshot, trace);
    if (!snapshot_settle_dependencies(snapshot, moment.of_jobs, error))
        return false;

    unify_throttled_jobs(snapshot);
    array_sort(&snapshot->jobs, compare_jobs);

    struct assumptions assumed = {0};
    for (size_t index = 0; index < snapshot->jobs.count; index++) {
        struct snapshot_job *job = &snapshot->jobs.items[index];
        if (snapshot_job_has_ended(job))
            continue;

        complete_spec(job, moment, &snapshot->arena, &assumed);
        if (!add_job(trace->builder, job, error))
            return false;
    }

    warn_of_assumption(trace, assumed.overdue, "a job past its limit is taken to end in a minute");
    warn_of_assumption(trace, assumed.unlimited, "a job with no limit is taken to run for a year");
    warn_of_assumption(trace, assumed.suspended,
                       "a suspended job is taken to keep its memory and GPUs for the time that it "
                       "has left");
    return true;
}

bool snapshot_read(struct trace *trace, struct error *error)
{
    snapshot_reader *read =
        kubernetes_recognise(trace->text) ? kubernetes_queue_read : find_reader(trace->text);
    if (!read)
        return fail_at(error, ((struct origin){.source = trace->text->path, .line = 1}),
                       "this is no snapshot of a queue; save the output of `scontrol -a -d -o show "
                       "job`, or of `squeue --json`");

    trace->builder->notes.dated = true;
    trace->builder->notes.is_snapshot = true;

    struct snapshot snapshot = {0};
    bool ok = read(&snapshot, trace, error) && add_jobs(&snapshot, trace, error);
    if (snapshot.free_source)
        snapshot.free_source(snapshot.source);
    array_free(&snapshot.jobs);
    arena_free(&snapshot.arena);
    return ok;
}
