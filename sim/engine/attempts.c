#include <math.h>

#include "base/util/memory.h"
#include "sim/engine/engine_state.h"

void engine_close_job(struct engine *engine, size_t job, enum job_state state)
{
    engine->schedule->states[job] = (uint8_t)state;
    engine->schedule->outcomes[job].end = engine->now.time;
    engine_extend_makespan(engine);
}

void engine_fail_job(struct engine *engine, size_t job, enum failure failure)
{
    struct schedule *schedule = engine->schedule;
    if (!schedule->failures)
        schedule->failures =
            memory_zeroed(engine->config->workload->jobs.count, sizeof *schedule->failures);
    schedule->failures[job] = (uint8_t)failure;
    engine_close_job(engine, job, JOB_FAILED);
}

// Books the time since its pace last changed, and how much of that was lost.
static void catch_up(struct engine *engine, struct active *active)
{
    double span = (double)(engine->now.time - active->paced);
    active->work_done += span / active->slowdown;
    active->paced = engine->now.time;
    if (active->slowdown != 1)
        engine->schedule->added[active->job] += span - span / active->slowdown;
}

static void set_end(struct engine *engine, uint32_t ticket)
{
    const struct active *active = &engine->active.items[ticket];
    const struct job *job = &engine->jobs[active->job];
    int64_t end = active->start == NEVER
                      ? NEVER
                      : active->start + min_i64(active->finish - active->start, job->limit);
    if (min_i64(end, job->cancel) != NEVER)
        heap_set(&engine->events, ticket, min_i64(end, job->cancel), active->job);
}

bool attempt_will_time_out(const struct engine *engine, const struct active *active)
{
    if (active->start == NEVER)
        return false;
    const struct job *job = &engine->jobs[active->job];
    return active->finish - active->start > job->limit && job->cancel - active->start >= job->limit;
}

uint32_t attempt_queue(struct engine *engine, size_t index)
{
    const struct job *job = &engine->jobs[index];
    uint32_t ticket = scheduler_submit(
        engine->shapes.scheduler,
        &(struct submission){engine->shapes.of_request[job->request], job->limit, job->submit});
    if (ticket == engine->active.count)
        array_push(&engine->active, (struct active){0});
    struct active *active = &engine->active.items[ticket];
    active->job = (uint32_t)index;
    active->user = job->user;
    active->request = workload_request(engine->config->workload, job->request);
    active->fruitless = 0;
    active->saved = 0;
    active->start = NEVER;
    set_end(engine, ticket);
    return ticket;
}

void attempt_retime(void *context, uint32_t ticket, double slowdown)
{
    struct engine *engine = context;
    struct active *active = &engine->active.items[ticket];
    if (slowdown == active->slowdown)
        return;
    catch_up(engine, active);
    active->slowdown = slowdown;
    double left = fmax((double)active->length - active->work_done, 0) * slowdown;
    active->finish = engine->now.time + llround(fmin(left, (double)CLOCK_MAX + 1));
    set_end(engine, ticket);
}

static void add_up(const struct cluster *cluster, const struct start *start, struct active *active)
{
    active->cpus = active->gpus = 0;
    active->memory = 0;
    for (const struct node_alloc *node_alloc = start->node_allocs;
         node_alloc < start->node_allocs + start->node_alloc_count; node_alloc++) {
        active->cpus += node_alloc->cpus;
        for (size_t share = 0; share < node_alloc->share_count; share++)
            active->gpus += node_alloc->shares[share].amount;
        if (node_alloc->memory &&
            cluster_pool_of(cluster, node_alloc->node)->memory != MEMORY_UNLIMITED)
            active->memory += (double)node_alloc->memory;
    }
}

void attempt_begin(struct engine *engine, const struct start *start)
{
    struct active *active = &engine->active.items[start->ticket];
    const struct request *request = active->request;
    struct moment *now = &engine->now;
    active->failure = now->running - engine->failing >= engine->head.max_running
                          ? FAILURE_HEAD_MEMORY
                      : engine->contention && !contention_join(engine->contention, start, request)
                          ? FAILURE_GPU_MEMORY
                          : FAILURE_NONE;
    add_up(engine->config->cluster, start, active);
    active->length = engine->jobs[active->job].runtime - active->saved;
    if (request->ext)
        active->length = length_with_checkpoints(request->ext->queue.checkpoint, active->length);
    active->start = active->paced = now->time;
    active->finish = now->time + (active->failure ? 0 : active->length);
    active->slowdown = 1;
    active->work_done = 0;
    engine->failing += active->failure != FAILURE_NONE;
    engine->next_start = now->time + engine->head.start_gap;
    engine->vain_changes = 0;
    now->waiting--;
    now->running++;
    now->cpus += active->cpus;
    now->gpus += active->gpus;
    now->memory += active->memory;
    struct outcome *outcome = &engine->schedule->outcomes[active->job];
    outcome->start = min_i64(outcome->start, now->time);
    engine->schedule->states[active->job] = JOB_RUNNING;
    set_end(engine, start->ticket);
    if (engine->config->keeps_history)
        active->attempt =
            history_add_start(&engine->schedule->history,
                              (struct attempt){active->job, .start = now->time, .end = NEVER,
                                               .length = active->length},
                              start);
}

// How far the attempt has got, on the scale of its length.
static int64_t progress_of(const struct engine *engine, const struct active *active)
{
    return engine->contention ? llround(active->work_done) : engine->now.time - active->start;
}

static int64_t checkpoints_done(const struct engine *engine, const struct active *active,
                                struct checkpoint checkpoint)
{
    int64_t planned = checkpoints_in(checkpoint, engine->jobs[active->job].runtime - active->saved);
    return planned ? min_i64(progress_of(engine, active) / (checkpoint.every + checkpoint.cost),
                             planned)
                   : 0;
}

// How much of the attempt counts towards use.
static int64_t counted_time(const struct engine *engine, const struct active *active)
{
    return sim_config_measured_time(engine->config, active->start, engine->now.time);
}

// The GPU time that so much of the attempt took after the warm-up, at its mean pace.
static double gpu_time_of(const struct engine *engine, const struct active *active,
                          int64_t progress)
{
    return (double)active->gpus * (double)counted_time(engine, active) *
           ratio((double)progress, (double)progress_of(engine, active));
}

void attempt_take_stock(struct engine *engine, struct active *active)
{
    struct usage *usage = &engine->schedule->usage;
    if (engine->contention)
        catch_up(engine, active);
    int64_t span = counted_time(engine, active);
    usage->cpus += (wide_int)active->cpus * span;
    usage->gpus += (wide_int)active->gpus * span;
    usage->memory += active->memory * (double)span;
    usage->by_user[active->user] +=
        (double)(engine->counts_gpus ? active->gpus : active->cpus) * (double)span;
    const struct request_ext *ext = active->request->ext;
    if (ext && ext->queue.checkpoint.cost)
        usage->checkpoints += gpu_time_of(engine, active,
                                          checkpoints_done(engine, active, ext->queue.checkpoint) *
                                              ext->queue.checkpoint.cost);
}

static inline void stop(struct engine *engine, uint32_t ticket, enum interruption interruption)
{
    struct active *active = &engine->active.items[ticket];
    struct moment *now = &engine->now;
    now->running--;
    now->cpus -= active->cpus;
    now->gpus -= active->gpus;
    now->memory -= active->memory;
    attempt_take_stock(engine, active);
    if (engine->contention && !active->failure)
        contention_leave(engine->contention, ticket);
    if (engine->config->keeps_history) {
        engine->schedule->history.attempts.items[active->attempt].end = now->time;
        engine->schedule->history.attempts.items[active->attempt].interruption = interruption;
    }
}

void attempt_end(struct engine *engine, uint32_t ticket, enum failure failure)
{
    struct active *active = &engine->active.items[ticket];
    int64_t now = engine->now.time;
    enum job_state state = JOB_CANCELLED;
    if (active->start == NEVER) {
        engine->now.waiting--;
    } else {
        stop(engine, ticket, INTERRUPTION_NONE);
        failure = active->failure;
        state = now == active->finish                                    ? JOB_COMPLETED
                : now - active->start == engine->jobs[active->job].limit ? JOB_TIMEOUT
                                                                         : JOB_CANCELLED;
    }
    if (failure) {
        heap_remove(&engine->events, ticket);
        engine_fail_job(engine, active->job, failure);
    } else {
        engine_close_job(engine, active->job, state);
    }
    active->job = NO_INDEX;
    scheduler_remove(engine->shapes.scheduler, ticket, now);
}

void attempt_interrupt(struct engine *engine, uint32_t ticket, enum interruption interruption)
{
    struct active *active = &engine->active.items[ticket];
    struct usage *usage = &engine->schedule->usage;
    struct checkpoint checkpoint = request_ext(active->request)->queue.checkpoint;
    stop(engine, ticket, interruption);
    int64_t checkpoints = checkpoints_done(engine, active, checkpoint);
    int64_t progress = progress_of(engine, active);
    double since = ratio((double)(progress - checkpoints * (checkpoint.every + checkpoint.cost)),
                         (double)progress) *
                   (double)(engine->now.time - active->start);
    double lost_from = fmax((double)engine->now.time - since, (double)engine->config->warmup);
    int64_t lost_to = min_i64(engine->now.time, sim_config_measured_until(engine->config));
    usage->lost += (double)active->gpus * fmax((double)lost_to - lost_from, 0);
    usage->interruptions[interruption] += engine->now.time >= engine->config->warmup;
    active->saved += checkpoints * checkpoint.every;
    active->fruitless = checkpoints ? 0 : active->fruitless + (interruption == INTERRUPTION_NODE);
    active->start = NEVER;
    engine->now.waiting++;
    engine->schedule->states[active->job] = JOB_PENDING;
    heap_remove(&engine->events, ticket);
    set_end(engine, ticket);
    if (active->fruitless >= engine->config->max_attempts)
        attempt_end(engine, ticket, FAILURE_ATTEMPTS);
}
