// Turns a job as Slurm prints it into a job of a snapshot.
#include "workloads/snapshot/slurm_job.h"

#include "base/util/bytes.h"
#include "workloads/sbatch/licences.h"
#include "workloads/sbatch/sbatch.h"
#include "workloads/snapshot/snapshot.h"

// A job waits for one of these until somebody steps in, and the simulation knows nothing of them.
static const char *const LASTING_REASONS[] = {
    NEVER_SATISFIED_REASON, "InvalidAccount",    "InvalidQOS",     "AccountNotAllowed",
    "QOSNotAllowed",        "QOSUsageThreshold", "BadConstraints", "AssocGrpWallLimit",
    "QOSGrpWallLimit",      "JobHeldUser",       "JobHeldAdmin",
};

static bool check_is_whole(const struct slurm_job *job, struct error *error)
{
    static const enum slurm_key NEEDED[] = {KEY_JOB_ID,      KEY_USER,      KEY_STATE,
                                            KEY_SUBMIT_TIME, KEY_PARTITION, KEY_NODES};
    for (size_t index = 0; index < LENGTH(NEEDED); index++)
        if (!job->values[NEEDED[index]])
            return fail_at(error, job->origin,
                           "this job has no %s; is it cut short? Save the jobs again "
                           "with: " SCONTROL_JOBS_COMMAND,
                           SLURM_KEY_NAMES[NEEDED[index]]);
    return true;
}

// Slurm ends a long list of tasks with three dots, which may stand in the middle of a number.
static const char *without_cut_end(const struct slurm_queue *queue, char *list)
{
    char *dots = strstr(list, "...");
    char *last_comma = dots ? memrchr(list, ',', (size_t)(dots - list)) : NULL;
    if (!last_comma)
        return list;

    *last_comma = '\0';
    warn(queue->trace->warnings,
         "%s: Slurm cut short the lists of some arrays' tasks, so the rest of those are missing; "
         "save the jobs again with SLURM_BITSTR_LEN=0",
         queue->job.origin.source);
    return list;
}

static bool read_waiting_tasks(struct slurm_queue *queue, struct snapshot_job *job,
                               struct error *error)
{
    const char *list = queue->job.values[KEY_ARRAY_TASKS];
    list = without_cut_end(queue, arena_text(&queue->scratch, list));

    struct sbatch array;
    sbatch_read(&array, arena_format(&queue->scratch, "--array=%s", list), &queue->scratch, NULL);
    job->task_count = array.refusal ? 0 : array.indices.count;
    if (job->task_count > 0)
        job->tasks = arena_copy(&queue->snapshot->arena, array.indices.items,
                                job->task_count * sizeof *job->tasks);
    sbatch_free(&array);

    if (job->task_count == 0)
        return slurm_job_fail(&queue->job, KEY_ARRAY_TASKS, "3-9%2", error);
    return true;
}

// For a job of an array. Returns its id, or NULL with an error.
static const char *read_array(struct slurm_queue *queue, struct snapshot_job *job,
                              struct error *error)
{
    const struct slurm_job *given = &queue->job;
    struct arena *arena = &queue->snapshot->arena;
    int64_t throttle = 0;
    if (!slurm_job_count(given, KEY_ARRAY_ID, &job->number, error) ||
        !slurm_job_count(given, KEY_ARRAY_THROTTLE, &throttle, error))
        return NULL;

    job->array_id = arena_text(arena, given->values[KEY_ARRAY_ID]);
    if (throttle > 0)
        job_spec_set_text(&job->spec, FIELD_THROTTLE,
                          arena_format(arena, "%s%%%lld", job->array_id, (long long)throttle));

    const char *tasks = given->values[KEY_ARRAY_TASKS];
    size_t digits = strspn(tasks, "0123456789");
    if (tasks[digits] == '\0' || (digits > 0 && tasks[digits] == '%'))
        return arena_format(arena, "%s_%.*s", job->array_id, (int)digits, tasks);
    if (job->state == SNAPSHOT_WAITING && !read_waiting_tasks(queue, job, error))
        return NULL;
    return job->array_id;
}

// The id is as squeue prints it: 15, 14_3 for a task of an array, or 7+1 for a component.
static bool read_ids(struct slurm_queue *queue, struct snapshot_job *job, struct error *error)
{
    const struct slurm_job *given = &queue->job;
    struct arena *arena = &queue->snapshot->arena;
    if (!slurm_job_count(given, KEY_JOB_ID, &job->number, error))
        return false;

    const char *id = arena_text(arena, given->values[KEY_JOB_ID]);
    if (given->values[KEY_ARRAY_ID] && given->values[KEY_ARRAY_TASKS]) {
        job->alias = id;
        id = read_array(queue, job, error);
    } else if (given->values[KEY_HET_ID] && given->values[KEY_HET_OFFSET]) {
        job->alias = id;
        id = arena_format(arena, "%s+%s", given->values[KEY_HET_ID], given->values[KEY_HET_OFFSET]);
        if (job->state == SNAPSHOT_WAITING)
            warn(queue->trace->warnings,
                 "%s: each component of a heterogeneous job starts by itself here, although Slurm "
                 "would wait until all can",
                 given->origin.source);
    }

    job_spec_set_text(&job->spec, FIELD_ID, id);
    return id != NULL;
}

static void note_time(struct snapshot *snapshot, int64_t time)
{
    if (time != NEVER)
        snapshot->latest = max_i64(snapshot->latest, time);
}

static bool read_running_times(struct slurm_queue *queue, struct snapshot_job *job,
                               struct error *error)
{
    const struct slurm_job *given = &queue->job;
    const struct time_zone *zone = queue->trace->builder->stream->notation.zone;
    int64_t suspended = NEVER;
    if (!slurm_job_date(given, KEY_START_TIME, zone, &job->started, error) ||
        !slurm_job_date(given, KEY_END_TIME, zone, &job->ends, error) ||
        !slurm_job_date(given, KEY_SUSPEND_TIME, zone, &suspended, error))
        return false;
    if (job->started == NEVER)
        job->started = job->submitted;
    note_time(queue->snapshot, job->started);
    note_time(queue->snapshot, suspended);

    int64_t run_time = NEVER;
    if (given->values[KEY_RUN_TIME] && !slurm_duration(given->values[KEY_RUN_TIME], &run_time))
        run_time = NEVER; // scontrol prints INVALID if its clock is behind the controller's

    // scontrol counts a run time up to the moment at which it prints it.
    if (job->state == SNAPSHOT_SUSPENDED) {
        job->elapsed = run_time;
    } else if (run_time != NEVER && run_time > 0 && suspended == NEVER) {
        note_time(queue->snapshot, job->started + run_time);
        queue->snapshot->latest_is_moment = true;
    }
    return true;
}

static bool read_times(struct slurm_queue *queue, struct snapshot_job *job, struct error *error)
{
    const struct slurm_job *given = &queue->job;
    const struct time_zone *zone = queue->trace->builder->stream->notation.zone;
    int64_t evaluated = NEVER;
    if (!slurm_job_date(given, KEY_SUBMIT_TIME, zone, &job->submitted, error) ||
        !slurm_job_date(given, KEY_ELIGIBLE_TIME, zone, &job->begins, error) ||
        !slurm_job_date(given, KEY_ACCRUE_TIME, zone, &job->ages_from, error) ||
        !slurm_job_date(given, KEY_LAST_EVALUATION, zone, &evaluated, error))
        return false;
    if (job->submitted == NEVER)
        return slurm_job_fail(given, KEY_SUBMIT_TIME, "2026-03-01T09:00:00", error);
    if (!given->values[KEY_ACCRUE_TIME])
        job->ages_from = job->begins;
    note_time(queue->snapshot, job->submitted);
    note_time(queue->snapshot, evaluated);

    if (given->values[KEY_LIMIT] && !slurm_job_is(given, KEY_LIMIT, "Partition_Limit")) {
        int64_t limit;
        if (!slurm_limit(given->values[KEY_LIMIT], &limit))
            return slurm_job_fail(given, KEY_LIMIT, "1-12:00:00", error);
        job_spec_set_number(&job->spec, FIELD_LIMIT, limit);
    }
    return !snapshot_job_has_nodes(job) || read_running_times(queue, job, error);
}

static void copy_field(struct slurm_queue *queue, enum slurm_key key, struct job_spec *spec,
                       enum field field)
{
    if (queue->job.values[key])
        job_spec_set_text(spec, field, arena_text(&queue->snapshot->arena, queue->job.values[key]));
}

// The fields that a job has whether it waits or runs.
static bool read_fields(struct slurm_queue *queue, struct job_spec *spec, struct error *error)
{
    const struct slurm_job *given = &queue->job;
    struct arena *arena = &queue->snapshot->arena;

    // The name comes with its number, as in ann(1000).
    const char *user = given->values[KEY_USER];
    job_spec_set_text(spec, FIELD_USER, arena_copy(arena, user, strcspn(user + 1, "(") + 1));
    copy_field(queue, KEY_NAME, spec, FIELD_NAME);
    copy_field(queue, KEY_ACCOUNT, spec, FIELD_ACCOUNT);
    copy_field(queue, KEY_QOS, spec, FIELD_QOS);
    copy_field(queue, KEY_RESERVATION, spec, FIELD_RESERVATION);
    if (given->values[KEY_REQUEUE])
        job_spec_set_number(spec, FIELD_REQUEUE,
                            slurm_job_is(given, KEY_REQUEUE, "0") ? CHOICE_NO : CHOICE_YES);

    // Of a choice of licences, as in a|b, the job is given the first.
    const char *list = given->values[KEY_LICENCES];
    if (!list)
        return true;
    const struct resource *licences =
        slurm_licences(arena_copy(&queue->scratch, list, strcspn(list, "|")), arena);
    if (!licences)
        return slurm_job_fail(given, KEY_LICENCES, "matlab:2", error);
    job_spec_set(spec, FIELD_LICENCES, (union value){.resources = licences});
    return true;
}

// The budgets have names such as AssocGrpBillingMinutes and QOSGrpCPUMinutesLimit.
static bool is_lasting_reason(const char *reason)
{
    if (strstr(reason, "Grp") && strstr(reason, "Minutes") && !strstr(reason, "RunMinutes"))
        return true;
    return names_find(NAMES(LASTING_REASONS), reason) != NO_INDEX;
}

// Slurm writes afterok:7_*(unfulfilled),afterany:9(failed). This keeps the conditions that have not
// failed. If that decides the whole dependency, the job's reason says so.
static void read_dependency(struct slurm_queue *queue, struct job_spec *spec)
{
    const char *text = queue->job.values[KEY_DEPENDENCY];
    const char *joint = strchr(text, '?') ? "?" : ",";
    byte_array kept = {0};
    bool has_failure = false;

    for (char *rest = arena_text(&queue->scratch, text); rest;) {
        char *condition = strsep(&rest, ",?");
        if (strstr(condition, "(failed)")) {
            has_failure = true;
            continue;
        }

        condition[strcspn(condition, "(")] = '\0';
        char *whole_array = strstr(condition, "_*");
        if (whole_array)
            memmove(whole_array, whole_array + 2, strlen(whole_array + 2) + 1);
        bytes_put(&kept, kept.count > 0 ? joint : "");
        bytes_put(&kept, condition);
    }

    if (has_failure && (kept.count == 0 || *joint == ',')) {
        job_spec_set_number(spec, FIELD_HOLD, true);
        job_spec_set_text(spec, FIELD_RECORDED_REASON, NEVER_SATISFIED_REASON);
    } else if (kept.count > 0) {
        job_spec_set_text(spec, FIELD_AFTER, arena_text(&queue->snapshot->arena, kept.items));
    }
    array_free(&kept);
}

static bool read_waiting_job(struct slurm_queue *queue, struct snapshot_job *job,
                             struct error *error)
{
    const struct slurm_job *given = &queue->job;
    int64_t priority = 1;
    if (!slurm_job_count(given, KEY_PRIORITY, &priority, error))
        return false;

    // The scheduler applies --nice itself.
    if (priority >= LOWEST_BASIC_PRIORITY) {
        const char *nice = given->values[KEY_NICE];
        job->place = -priority - (nice ? (int32_t)strtol(nice, NULL, 10) : 0);
    }
    if (given->values[KEY_PRIORITY])
        job_spec_set_number(&job->spec, FIELD_RECORDED_PRIORITY, priority);

    const char *reason = given->values[KEY_REASON];
    if (!slurm_job_is(given, KEY_REASON, "None"))
        copy_field(queue, KEY_REASON, &job->spec, FIELD_RECORDED_REASON);
    if (priority == 0 || (reason && is_lasting_reason(reason)))
        job_spec_set_number(&job->spec, FIELD_HOLD, true);

    if (given->values[KEY_DEPENDENCY])
        read_dependency(queue, &job->spec);
    return slurm_job_write_options(queue, 0, &job->spec, error);
}

static bool read_running_job(struct slurm_queue *queue, struct snapshot_job *job,
                             struct error *error)
{
    size_t node_count;
    if (!slurm_job_read_nodes(queue, job, &node_count, error))
        return false;

    copy_field(queue, KEY_PARTITION, &job->spec, FIELD_PARTITION);
    return slurm_job_write_options(queue, node_count, &job->spec, error);
}

static bool read_job(struct slurm_queue *queue, struct snapshot_job *job, struct error *error)
{
    if (!slurm_job_read_state(queue, job, error) || !read_ids(queue, job, error) ||
        !read_times(queue, job, error))
        return false;
    if (snapshot_job_has_ended(job))
        return true;

    if (!read_fields(queue, &job->spec, error))
        return false;
    if (job->state == SNAPSHOT_WAITING)
        return read_waiting_job(queue, job, error);
    return read_running_job(queue, job, error);
}

static bool check_is_new(struct slurm_queue *queue, struct error *error)
{
    const char *id = queue->job.values[KEY_JOB_ID];
    size_t count = intern_count(&queue->ids);
    if (intern_add_text(&queue->ids, id) < count)
        return fail_at(error, queue->job.origin,
                       "the job %.80s is here twice; a snapshot is of one moment, so keep only one "
                       "output in the file",
                       id);
    return true;
}

bool slurm_queue_add_job(struct slurm_queue *queue, struct error *error)
{
    struct snapshot_job job = {
        .spec.origin = queue->job.origin,
        .submitted = NEVER,
        .ages_from = NEVER,
        .begins = NEVER,
        .started = NEVER,
        .ends = NEVER,
        .elapsed = NEVER,
    };
    if (!check_is_whole(&queue->job, error) || !check_is_new(queue, error) ||
        !read_job(queue, &job, error))
        return false;

    queue->job_count += job.tasks ? job.task_count : 1;
    if (queue->job_count > SNAPSHOT_MAX_JOBS)
        return fail_at(error, queue->job.origin,
                       "a snapshot may have at most 5,000,000 jobs, with each task of an array; "
                       "leave out some arrays");
    array_push(&queue->snapshot->jobs, job);

    memset((void *)queue->job.values, 0, sizeof queue->job.values);
    queue->job.details.count = 0;
    arena_free(&queue->scratch);
    return true;
}

void slurm_queue_free(struct slurm_queue *queue)
{
    array_free(&queue->job.details);
    arena_free(&queue->scratch);
    intern_free(&queue->ids);
}
