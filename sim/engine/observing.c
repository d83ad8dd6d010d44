// What engine.h lets an observer ask of a run that is under way.
#include "sim/engine/engine_state.h"
#include "workloads/snapshot/snapshot_job.h"

int64_t engine_now(const struct engine *engine)
{
    return engine->now.time;
}

struct scheduler *engine_scheduler(const struct engine *engine)
{
    return engine->shapes.scheduler;
}

struct provider *engine_provider(const struct engine *engine)
{
    return engine->scaling.provider;
}

size_t engine_job_of_ticket(const struct engine *engine, uint32_t ticket)
{
    return engine_find_job(engine, ticket)->index;
}

static bool awaits_first_start(const struct schedule *schedule, size_t job)
{
    if (job >= schedule->submitted)
        return false;
    return schedule->states[job] == JOB_PENDING && schedule->outcomes[job].start == NEVER;
}

// The job must be pending. NULL until the head has answered its submit.
static const struct lifecycle_job *find_pending(const struct engine *engine, size_t job)
{
    if (job >= engine->head.answered)
        return NULL;
    return engine->lifecycle.by_slot.items[engine->slots[job]];
}

struct wait_status engine_wait_status(const struct engine *engine, size_t job)
{
    if (!awaits_first_start(engine->schedule, job))
        return (struct wait_status){.is_waiting = false};

    struct wait_status status = {.is_waiting = true,
                                 .cause = CAUSE_HEAD,
                                 .shape = engine_shape_of(engine, job),
                                 .ticket = NO_INDEX,
                                 .first_job = NO_INDEX};
    const struct lifecycle_job *life = find_pending(engine, job);
    if (!life)
        return status;
    if (lifecycle_job_is_held(life)) {
        status.cause = CAUSE_DEPENDENCY;
        return status;
    }

    // While the head may start no job, it is the head that holds back one that fits.
    status.ticket = life->ticket;
    enum cause cause = query_job_cause(engine->shapes.scheduler, life->ticket);
    if (cause != CAUSE_QUEUE || simulated_head_may_start(&engine->head, engine->now.time))
        status.cause = (uint8_t)cause;

    struct waiting_job first = query_first(engine->shapes.scheduler);

    // A preemptor that awaits its victims has left the queue, which may then be empty.
    if (first.ticket != NO_INDEX)
        status.first_job = engine_find_job(engine, first.ticket)->index;
    return status;
}

// False for a hold that is the user's, as one is unless a snapshot says otherwise.
static bool describe_recorded_hold(const struct request_source *source, struct error *words)
{
    const char *reason = source->recorded_reason;
    if (!reason || strcmp(reason, "JobHeldUser") == 0)
        return false;

    if (strcmp(reason, "JobHeldAdmin") == 0)
        error_write(words, false, "an administrator to release it from a hold");
    else if (strcmp(reason, NEVER_SATISFIED_REASON) == 0)
        error_write(words, false, "a dependency that can never be met");
    else
        error_write(words, false, "somebody to clear what Slurm calls %.80s", reason);
    return true;
}

bool engine_describe_obstacle(const struct engine *engine, size_t job,
                              const struct lifecycle_job *life, struct error *words)
{
    const struct request *request =
        workload_request(engine->config->workload, engine->jobs[job].request);
    if (life->terms.is_on_hold && describe_recorded_hold(request_source(request), words))
        return true;
    return lifecycle_describe_obstacle(&engine->lifecycle, life, engine->now.time, words);
}

bool engine_wait_obstacle(const struct engine *engine, size_t job, struct error *words)
{
    const struct lifecycle_job *life = find_pending(engine, job);
    return life && engine_describe_obstacle(engine, job, life, words);
}
