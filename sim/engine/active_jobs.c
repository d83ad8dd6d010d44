#include "sim/engine/active_jobs.h"

#include <math.h>

#include "base/util/memory.h"
#include "sim/engine/engine_state.h"
#include "sim/engine/lost_dependents.h"

static struct active_job *create_job(struct engine *engine, size_t index)
{
    struct active_job *job;
    if (engine->spare_jobs.count > 0)
        job = array_pop(&engine->spare_jobs);
    else
        job = arena_zeroed(&engine->active_jobs, 1, sizeof *job);

    const struct job *given = &engine->jobs[index];
    job->index = (uint32_t)index;
    job->user = given->user;
    job->request = workload_request(engine->config->workload, given->request);
    job->wasted_attempts = 0;
    job->has_spanned_racks = false;

    job->life.sequence = index;
    job->life.submitted = given->submit;
    job->life.runtime = given->runtime;
    job->life.limit = given->limit;
    job->life.cancel = given->cancel;
    job->life.checkpoint = request_ext(job->request)->queue.checkpoint;
    if (engine->terms)
        job->life.terms = workload_terms_of(engine->terms, index);
    return job;
}

static void record_end(struct engine *engine, size_t index, enum job_state state)
{
    engine->schedule->states[index] = (uint8_t)state;

    // A rejected job never entered the cluster, so it has no end and does not lengthen the run.
    if (state == JOB_REJECTED)
        return;
    engine->schedule->outcomes[index].end = engine->now.time;
    engine_extend_makespan(engine);
}

static void record_failure(struct engine *engine, size_t index, enum failure failure)
{
    struct schedule *schedule = engine->schedule;
    if (!schedule->failures)
        schedule->failures = memory_zeroed(engine->job_count, sizeof *schedule->failures);
    schedule->failures[index] = (uint8_t)failure;
}

static void record_ending(struct engine *engine, struct active_job *job)
{
    struct schedule *schedule = engine->schedule;
    enum ending ending = job->life.ending;
    if (!schedule->endings)
        schedule->endings = memory_zeroed(engine->job_count, sizeof *schedule->endings);
    schedule->endings[job->index] = (uint8_t)ending;

    if (ending == ENDING_OWN_FAILURE)
        job->failure = FAILURE_OWN;
    else if (ending == ENDING_NODE_DOWN)
        job->failure = FAILURE_NODE_DOWN;
    else if (ending == ENDING_PREEMPTED && job->life.state == JOB_FAILED)
        job->failure = FAILURE_PREEMPTED;
}

static void on_ended(void *context, struct lifecycle_job *life, enum job_state previous)
{
    struct engine *engine = context;
    struct active_job *job = (struct active_job *)life;
    if (previous == JOB_PENDING)
        engine->now.waiting--;

    if (life->ending != ENDING_USUAL)
        record_ending(engine, job);
    if (life->state == JOB_FAILED)
        record_failure(engine, job->index, job->failure);
    if (life->state == JOB_REJECTED || (life->state == JOB_FAILED && job->failure != FAILURE_OWN))
        lost_dependents_note_loss(life);
    record_end(engine, job->index, life->state);
    array_push(&engine->spare_jobs, job);
}

void engine_record_reason(struct engine *engine, size_t index, const char *reason)
{
    struct schedule *schedule = engine->schedule;
    if (!schedule->reasons)
        schedule->reasons = (const char **)memory_zeroed(engine->job_count, sizeof(const char *));

    uint32_t number = intern_add_text(&engine->reasons, reason);
    if (number == engine->reason_copies.count)
        array_push(&engine->reason_copies, arena_text(&schedule->arena, reason));
    schedule->reasons[index] = engine->reason_copies.items[number];
}

// How many jobs the submit that begins with this one has.
static int64_t array_size(const struct engine *engine, size_t first)
{
    size_t end = first + 1;
    while (end < engine->job_count && engine->jobs[end].continues_array)
        end++;
    return (int64_t)(end - first);
}

// An array is taken or refused as a whole. A job that runs already was taken long ago.
static const char *find_rejection(struct engine *engine, const struct active_job *job,
                                  uint32_t shape)
{
    const struct job *given = &engine->jobs[job->index];
    if (given->already_running)
        return scheduler_rejection(engine->shapes.scheduler, shape);

    bool follows_verdict = given->continues_array && engine->array_request == given->request;
    if (!follows_verdict) {
        int64_t jobs = array_size(engine, job->index);
        engine->array_rejection = lifecycle_rejection(&engine->lifecycle, &job->life, shape, jobs);
        engine->array_request = given->request;
    }
    return engine->array_rejection;
}

// Hands over a job that has its first state.
static void take_in(struct engine *engine, struct active_job *job, uint32_t shape)
{
    lifecycle_submit(&engine->lifecycle, &job->life, shape, engine->now.time);
    if (job_state_is_final(job->life.state)) {
        engine->lifecycle.hooks->ended(engine, &job->life, JOB_PENDING);
        return;
    }

    if (engine->schedule->eligible)
        engine->schedule->eligible[job->index] = job->life.eligible;
    if (engine->slots)
        engine->slots[job->index] = job->life.slot;
}

void active_job_submit(struct engine *engine, size_t index)
{
    struct active_job *job = create_job(engine, index);
    const struct job *given = &engine->jobs[index];
    uint32_t shape = engine_shape_of(engine, index);
    int64_t now = engine->now.time;

    const char *rejection = find_rejection(engine, job, shape);
    lifecycle_admit(&engine->lifecycle, &job->life, shape, rejection != NULL, now);
    if (rejection && job->life.ending == ENDING_REFUSED)
        engine_record_reason(engine, index, rejection);
    take_in(engine, job, shape);

    // A job that ran before the clock started does not wait its turn, if there is room for it.
    if (given->already_running && job->life.state == JOB_PENDING &&
        simulated_head_may_start(&engine->head, now))
        running_jobs_resume(engine, job);
    if (given->already_running)
        running_jobs_place_moved(engine, index);
}

void active_job_fail_submit(struct engine *engine, size_t index)
{
    struct active_job *job = create_job(engine, index);
    uint32_t shape = engine_shape_of(engine, index);
    lifecycle_admit(&engine->lifecycle, &job->life, shape, false, engine->now.time);
    job->life.state = JOB_FAILED;
    job->failure = FAILURE_SUBMIT;
    take_in(engine, job, shape);
}

void active_job_give_up(struct engine *engine, struct active_job *job, enum failure failure)
{
    INVARIANT(job->life.state == JOB_PENDING);
    job->failure = failure;
    lifecycle_fail(&engine->lifecycle, &job->life, engine->now.time);
}

static void sum_allocation(struct active_job *job, const struct start *start,
                           const struct cluster *cluster)
{
    job->cpus = 0;
    job->gpus = 0;
    job->memory = 0;
    for (size_t index = 0; index < start->node_alloc_count; index++) {
        const struct node_alloc *alloc = &start->node_allocs[index];
        job->cpus += alloc->cpus;
        for (size_t device = 0; device < alloc->device_count; device++)
            job->gpus += alloc->devices[device].amount;
        if (alloc->memory > 0 && cluster_pool_of(cluster, alloc->node)->memory != MEMORY_UNLIMITED)
            job->memory += (double)alloc->memory;
    }
}

// Puts a starting job on its GPUs. Returns why it fails instead, or FAILURE_NONE.
static enum failure launch(struct engine *engine, const struct active_job *job,
                           const struct start *start)
{
    if (simulated_head_is_full(&engine->head))
        return FAILURE_HEAD_MEMORY;
    if (engine->contention && !contention_join(engine->contention, start, job->request))
        return FAILURE_GPU_MEMORY;

    engine->head.running++;
    return FAILURE_NONE;
}

static void count_spanning_job(struct engine *engine, struct active_job *job)
{
    if (!job->has_spanned_racks && job->life.submitted >= engine->config->warmup)
        engine->schedule->usage.spanning_jobs++;
    job->has_spanned_racks = true;
}

static void record_part(struct engine *engine, size_t index, uint32_t part)
{
    struct schedule *schedule = engine->schedule;
    if (!schedule->parts && part > 0)
        schedule->parts = memory_zeroed(engine->job_count, sizeof *schedule->parts);
    if (schedule->parts)
        schedule->parts[index] = part;
}

static void on_started(void *context, struct lifecycle_job *life, const struct start *start)
{
    struct engine *engine = context;
    struct active_job *job = (struct active_job *)life;
    struct schedule *schedule = engine->schedule;
    struct moment *now = &engine->now;

    job->failure = launch(engine, job, start);
    if (job->failure != FAILURE_NONE)
        lifecycle_fail_attempt(&engine->lifecycle, life, now->time);
    simulated_head_note_start(&engine->head, now->time);
    engine->node_events.stalled_changes = 0;
    engine->stall.instants = 0;
    if (life->pace.spans_racks)
        count_spanning_job(engine, job);

    sum_allocation(job, start, engine->config->cluster);
    now->waiting--;
    now->running++;
    now->cpus += job->cpus;
    now->gpus += job->gpus;
    now->memory += job->memory;
    job->start = *start;
    if (engine->pool_use)
        pool_use_join(engine->pool_use, start, now->time);
    if (engine->scaling.use)
        instance_use_join(engine->scaling.use, job->index, start, now->time);
    record_part(engine, job->index, start->node_allocs[0].part);

    struct outcome *outcome = &schedule->outcomes[job->index];
    outcome->start = min_i64(outcome->start, now->time);
    schedule->states[job->index] = JOB_RUNNING;
    if (engine->config->keeps_history) {
        struct attempt attempt = {.job = job->index,
                                  .start = now->time,
                                  .deadline = life->deadline,
                                  .end = NEVER,
                                  .length = life->pace.length};
        job->history_index = history_add_start(&schedule->history, attempt, start);
    }
}

// Records the run time that the job has lost to its present slowdown.
static void record_slowdown(struct engine *engine, const struct active_job *job)
{
    struct schedule *schedule = engine->schedule;
    if (!schedule_can_slow_jobs(schedule))
        return;

    const struct attempt_pace *pace = &job->life.pace;
    double span = (double)(engine->now.time - pace->since);
    if (pace->gpu_slowdown != 1)
        schedule->added[job->index] += span - span / pace->gpu_slowdown;

    double unhindered = 1 / (pace->gpu_slowdown * pace->rack_slowdown);
    if (pace->hardware_slowdown != 1)
        schedule->hardware_added[job->index] += span * (unhindered - 1 / pace->slowdown);
    if (pace->rack_slowdown == 1)
        return;

    double fraction = 1 / pace->gpu_slowdown - unhindered;
    int64_t measured = sim_config_measured_time(engine->config, pace->since, engine->now.time);
    schedule->rack_added[job->index] += span * fraction;
    schedule->usage.across_racks += (double)job->gpus * (double)measured * fraction;
}

void active_job_set_slowdown(void *context, uint32_t ticket, double slowdown)
{
    struct engine *engine = context;
    struct active_job *job = engine_find_job(engine, ticket);
    record_slowdown(engine, job);
    lifecycle_set_slowdown(&engine->lifecycle, &job->life, slowdown, engine->now.time);
}

// The part of the attempt's progress that went into its finished checkpoints.
static double checkpoint_fraction(const struct lifecycle_job *life, int64_t now)
{
    int64_t spent = lifecycle_job_checkpoints(life, now) * life->checkpoint.cost;
    return ratio((double)spent, (double)lifecycle_job_progress(life, now));
}

void active_job_record_use(struct engine *engine, const struct active_job *job)
{
    struct usage *usage = &engine->schedule->usage;
    int64_t now = engine->now.time;
    int64_t span = sim_config_measured_time(engine->config, job->life.started, now);

    usage->cpus += (wide_int)job->cpus * span;
    usage->gpus += (wide_int)job->gpus * span;
    usage->memory += job->memory * (double)span;

    int64_t size = engine->counts_gpus ? job->gpus : job->cpus;
    usage->by_user[job->user] += (double)size * (double)span;

    if (job->life.checkpoint.cost > 0)
        usage->checkpoints +=
            (double)job->gpus * (double)span * checkpoint_fraction(&job->life, now);
    record_slowdown(engine, job);
    if (engine->scaling.use)
        instance_use_leave(engine->scaling.use, job->index, &job->start, now);
}

// Records the GPU time that an interrupted attempt has spent since its last checkpoint. Progress is
// turned into time at the attempt's mean pace.
static void record_lost_work(struct engine *engine, const struct active_job *job,
                             int64_t checkpoints)
{
    const struct lifecycle_job *life = &job->life;
    int64_t now = engine->now.time;
    int64_t progress = lifecycle_job_progress(life, now);
    int64_t unsaved =
        progress - lifecycle_job_saved_work(life, now) - checkpoints * life->checkpoint.cost;
    double lost_time = ratio((double)unsaved, (double)progress) * (double)(now - life->started);

    double from = fmax((double)now - lost_time, (double)engine->config->warmup);
    double to = (double)min_i64(now, sim_config_measured_until(engine->config));
    engine->schedule->usage.lost += (double)job->gpus * fmax(to - from, 0);
}

static void record_interruption(struct engine *engine, struct active_job *job, struct stop stop)
{
    int64_t checkpoints = lifecycle_job_checkpoints(&job->life, engine->now.time);
    record_lost_work(engine, job, checkpoints);

    struct usage *usage = &engine->schedule->usage;
    if (engine->now.time >= engine->config->warmup) {
        usage->interruptions[stop.interruption]++;
        if (stop.interruption == INTERRUPTION_EVICTION && stop.mode == PREEMPT_MODE_CANCEL)
            usage->cancelled_victims++;
    }

    // The job may never run again, and the time that it has used must lie within the run.
    engine_extend_makespan(engine);

    if (checkpoints > 0)
        job->wasted_attempts = 0;
    else if (stop.interruption == INTERRUPTION_NODE)
        job->wasted_attempts++;
}

static void on_stopping(void *context, struct lifecycle_job *life, struct stop stop)
{
    struct engine *engine = context;
    struct active_job *job = (struct active_job *)life;
    struct moment *now = &engine->now;

    now->running--;
    now->cpus -= job->cpus;
    now->gpus -= job->gpus;
    now->memory -= job->memory;

    // An attempt that failed as it started was never launched.
    if (job->failure == FAILURE_NONE) {
        engine->head.running--;
        if (engine->contention)
            contention_leave(engine->contention, life->ticket);
    }

    active_job_record_use(engine, job);
    if (engine->pool_use)
        pool_use_leave(engine->pool_use, &job->start, now->time);
    if (stop.interruption != INTERRUPTION_NONE)
        record_interruption(engine, job, stop);
    if (engine->config->keeps_history) {
        struct attempt *attempt = &engine->schedule->history.attempts.items[job->history_index];
        attempt->end = now->time;
        attempt->interruption = stop.interruption;
        attempt->mode = stop.mode;
        attempt->notice = life->pace.notice;
    }
}

static void on_evicted(void *context, struct lifecycle_job *life)
{
    struct engine *engine = context;
    struct active_job *job = (struct active_job *)life;
    engine->now.waiting++;
    engine->schedule->states[job->index] = JOB_PENDING;

    if (job->wasted_attempts >= engine->config->max_attempts)
        active_job_give_up(engine, job, FAILURE_ATTEMPTS);
}

static void on_hold_changed(void *context, struct lifecycle_job *life, enum hold_change change)
{
    struct engine *engine = context;
    if (change == HOLD_PROGRESSES)
        return;
    if (engine->blame)
        idle_blame_count_held(engine->blame, life->held_shape, change == HOLD_BEGINS ? 1 : -1);

    if (change == HOLD_ENDS && life->ending == ENDING_UNSATISFIABLE)
        lost_dependents_note_cancel(engine, life);

    bool is_first_release = change == HOLD_ENDS && life->evicted == NEVER;
    if (is_first_release)
        engine->schedule->eligible[((struct active_job *)life)->index] = life->eligible;
}

const struct lifecycle_hooks ACTIVE_JOB_HOOKS = {
    .started = on_started,
    .stopping = on_stopping,
    .evicted = on_evicted,
    .ended = on_ended,
    .hold_changed = on_hold_changed,
};
