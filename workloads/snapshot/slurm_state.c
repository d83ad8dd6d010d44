// Decides whether a job of Slurm waits, runs or has ended.
#include "scheduler/scheduler.h"
#include "workloads/snapshot/slurm_job.h"

static const struct {
    const char *name;
    enum snapshot_state state;
} STATES[] = {
    {"RUNNING", SNAPSHOT_RUNNING},       {"CONFIGURING", SNAPSHOT_RUNNING},
    {"POWER_UP_NODE", SNAPSHOT_RUNNING}, {"RESIZING", SNAPSHOT_RUNNING},
    {"SIGNALING", SNAPSHOT_RUNNING},     {"STOPPED", SNAPSHOT_RUNNING},
    {"SUSPENDED", SNAPSHOT_SUSPENDED},   {"PENDING", SNAPSHOT_WAITING},
    {"REQUEUED", SNAPSHOT_WAITING},      {"REQUEUE_FED", SNAPSHOT_WAITING},
    {"REQUEUE_HOLD", SNAPSHOT_WAITING},  {"RESV_DEL_HOLD", SNAPSHOT_WAITING},
    {"SPECIAL_EXIT", SNAPSHOT_WAITING},  {"COMPLETED", SNAPSHOT_COMPLETED},
    {"COMPLETING", SNAPSHOT_COMPLETED},  {"STAGE_OUT", SNAPSHOT_COMPLETED},
    {"BOOT_FAIL", SNAPSHOT_FAILED},      {"CANCELLED", SNAPSHOT_FAILED},
    {"DEADLINE", SNAPSHOT_FAILED},       {"FAILED", SNAPSHOT_FAILED},
    {"LAUNCH_FAILED", SNAPSHOT_FAILED},  {"NODE_FAIL", SNAPSHOT_FAILED},
    {"OUT_OF_MEMORY", SNAPSHOT_FAILED},  {"PREEMPTED", SNAPSHOT_FAILED},
    {"REVOKED", SNAPSHOT_FAILED},        {"TIMEOUT", SNAPSHOT_FAILED},
    {"RECONFIG_FAIL", SNAPSHOT_FAILED},  {"EXPEDITING", SNAPSHOT_WAITING},
};

// Of a job that is COMPLETING, only its reason tells how it ended.
static const char *const REASONS_OF_FAILURE[] = {"NonZeroExitCode", "TimeLimit", "OutOfMemory",
                                                 "NodeDown", "JobLaunchFailure"};

// For a flag such as UPDATE_DB, or a state of a later release. Until a job has ended, its end is no
// sooner than its limit after its start. Slurm gives it nodes only when it starts.
static bool infer_state(struct slurm_queue *queue, struct snapshot_job *job, struct error *error)
{
    const struct slurm_job *given = &queue->job;
    const struct time_zone *zone = queue->trace->builder->stream->notation.zone;
    int64_t start = NEVER;
    int64_t end = NEVER;
    if (!slurm_job_date(given, KEY_START_TIME, zone, &start, error) ||
        !slurm_job_date(given, KEY_END_TIME, zone, &end, error))
        return false;

    int64_t limit = NEVER;
    if (!given->values[KEY_LIMIT] || !slurm_limit(given->values[KEY_LIMIT], &limit))
        limit = NEVER;

    const char *meaning = "to wait, as it has no nodes";
    job->state = SNAPSHOT_WAITING;
    if (start != NEVER && end != NEVER && end - start < min_i64(limit, PLANNED_WITHOUT_LIMIT)) {
        meaning = "to have ended, as its EndTime is before its limit";
        job->state = SNAPSHOT_COMPLETED;
    } else if (given->values[KEY_NODE_LIST]) {
        meaning = "to run, as it has nodes";
        job->state = SNAPSHOT_RUNNING;
    }

    warn(queue->trace->warnings, "%s: a job in the unknown state %.40s is taken %s",
         given->origin.source, given->values[KEY_STATE], meaning);
    return true;
}

bool slurm_job_read_state(struct slurm_queue *queue, struct snapshot_job *job, struct error *error)
{
    const struct slurm_job *given = &queue->job;
    uint32_t row = names_find(NAMES(STATES), given->values[KEY_STATE]);
    if (row != NO_INDEX)
        job->state = STATES[row].state;
    else if (!infer_state(queue, job, error))
        return false;

    const char *reason = given->values[KEY_REASON];
    if (job->state == SNAPSHOT_COMPLETED && reason &&
        names_find(NAMES(REASONS_OF_FAILURE), reason) != NO_INDEX)
        job->state = SNAPSHOT_FAILED;
    return true;
}
