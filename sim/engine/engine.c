#include "sim/engine/engine_state.h"

#include "base/util/memory.h"
#include "sim/engine/sizes.h"

enum { INSTANTS_PER_REPORT = 1 << 12, MAX_VAIN_CHANGES = 200000 };

static struct shapes open_scheduler(const struct sim_config *config, struct schedule *schedule)
{
    struct shapes shapes = shapes_open(config, false);
    size_t count = intern_count(&config->workload->requests);
    *schedule = (struct schedule){0};
    schedule->rejections = arena_zeroed(&schedule->arena, count, sizeof *schedule->rejections);
    for (size_t request = 0; request < count; request++) {
        const char *reason = scheduler_rejection(shapes.scheduler, shapes.of_request[request]);
        if (reason)
            schedule->rejections[request] = arena_text(&schedule->arena, reason);
    }
    return shapes;
}

void engine_screen(const struct sim_config *config, struct schedule *schedule)
{
    struct shapes shapes = open_scheduler(config, schedule);
    shapes_close(&shapes);
}

static inline void advance(struct engine *engine, int64_t time)
{
    struct moment *now = &engine->now;
    struct usage *usage = &engine->schedule->usage;
    int64_t span = sim_config_measured_time(engine->config, now->time, time);
    if (engine->contention) {
        usage->allocated += now->allocated * (double)span;
        usage->booked += now->booked * (double)span;
        usage->busy += now->busy * (double)span;
    }
    if (engine->gpus_down > 0)
        engine->down += engine->gpus_down * (double)span;
    if (engine->blame)
        idle_blame_accrue(engine->blame, span);
    now->time = time;
}

static void arrive(struct engine *engine, size_t index)
{
    engine->schedule->outcomes[index] = (struct outcome){NEVER, NEVER};
    engine->schedule->states[index] = JOB_PENDING;
    engine->now.waiting++;
}

static int64_t next_served(const struct engine *engine)
{
    return max_i64(engine->served, engine->jobs[engine->taken].submit) + engine->head.submit_time;
}

// When the next submit is answered, or its client gives up; NEVER if none is under way.
static int64_t next_answer(const struct engine *engine)
{
    if (engine->taken == engine->schedule->submitted)
        return NEVER;
    int64_t submit = engine->jobs[engine->taken].submit;
    return submit + min_i64(next_served(engine) - submit, engine->head.timeout);
}

// A job that ran before the clock started does not wait its turn, if there is room for it.
static void resume(struct engine *engine, uint32_t ticket)
{
    const struct start *start =
        scheduler_start_now(engine->shapes.scheduler, ticket, engine->now.time);
    if (start)
        attempt_begin(engine, start);
}

static void take_in(struct engine *engine)
{
    engine->served = next_served(engine);
    size_t index = engine->taken++;
    const struct job *job = &engine->jobs[index];
    if (engine->served > engine->now.time) {
        engine_fail_job(engine, index, FAILURE_SUBMIT);
    } else if (engine->schedule->rejections[job->request]) {
        engine->schedule->states[index] = JOB_REJECTED;
    } else if (job->cancel <= engine->now.time) {
        engine_close_job(engine, index, JOB_CANCELLED);
    } else {
        uint32_t ticket = attempt_queue(engine, index);
        if (job->already_running && engine->now.time >= engine->next_start)
            resume(engine, ticket);
        return;
    }
    engine->now.waiting--;
}

static void change_nodes(struct engine *engine)
{
    struct downtime change;
    if (!outages_play(&engine->outages, &change))
        return;
    const struct decisions *decisions = scheduler_set_node_state(
        engine->shapes.scheduler, change.node, change.is_down ? NODE_DOWN : NODE_UP, change.time);
    for (size_t index = 0; index < decisions->evictions.count; index++)
        attempt_interrupt(engine, decisions->evictions.items[index], INTERRUPTION_NODE);
    engine->gpus_down +=
        (change.is_down ? 1 : -1) *
        (double)(cluster_pool_of(engine->config->cluster, change.node)->gpus * WHOLE);
    engine->node_failures += change.is_down && change.time >= engine->config->warmup;
    if (engine->config->keeps_history)
        array_push(&engine->schedule->history.downtimes, change);
    // A job that needs nearly every node at once might otherwise keep the run going for ever.
    engine->vain_changes +=
        engine->now.running == 0 && engine->now.waiting > 0 && engine->outages.fixed_on == 0;
    for (uint32_t ticket = 0;
         engine->vain_changes > MAX_VAIN_CHANGES && ticket < engine->active.count; ticket++)
        if (engine->active.items[ticket].job != NO_INDEX)
            attempt_end(engine, ticket, FAILURE_NODES_DOWN);
    engine->vain_changes = engine->now.waiting > 0 ? engine->vain_changes : 0;
}

static void pass(struct engine *engine)
{
    const struct decisions *decisions = scheduler_pass(engine->shapes.scheduler, engine->now.time,
                                                       engine->head.start_gap ? 1 : SIZE_MAX);
    for (size_t index = 0; index < decisions->evictions.count; index++)
        attempt_interrupt(engine, decisions->evictions.items[index], INTERRUPTION_EVICTION);
    for (size_t index = 0; index < decisions->starts.count; index++)
        attempt_begin(engine, &decisions->starts.items[index]);
    engine->wake = decisions->wake;
}

static uint8_t cause_of_shape(const struct engine *engine, uint32_t shape)
{
    enum cause cause = query_cause(engine->shapes.scheduler, shape);
    return cause == CAUSE_QUEUE && engine->next_start > engine->now.time ? CAUSE_HEAD
                                                                         : (uint8_t)cause;
}

static void record_moment(struct engine *engine)
{
    history_add_moment(&engine->schedule->history, &engine->now);
    if (engine->blame)
        idle_blame_record(engine->blame);
}

// All that follows from an instant, and that a plain run does without.
static void take_stock(struct engine *engine)
{
    const struct sim_config *config = engine->config;
    struct moment *now = &engine->now;
    struct gpu_levels levels = {(double)now->gpus, (double)now->gpus, (double)now->gpus};
    if (engine->contention) {
        contention_settle(engine->contention, attempt_retime, engine);
        levels = contention_levels(engine->contention);
    }
    now->allocated = levels.allocated;
    now->booked = levels.booked;
    now->busy = levels.busy;
    if (engine->blame)
        now->idle_cause = idle_blame_update(engine->blame);
    if (config->keeps_history)
        record_moment(engine);
    if (config->observer && config->observer->see)
        config->observer->see(config->observer, engine);
}

// On a large cluster, a job has long left the processor's cache by the time that it ends.
static void end_next(struct engine *engine)
{
    uint32_t ticket = heap_pop(&engine->events).item;
    attempt_end(engine, ticket, FAILURE_NONE);
}

static void play_instant(struct engine *engine, int64_t time)
{
    struct schedule *schedule = engine->schedule;
    size_t count = engine->config->workload->jobs.count;
    advance(engine, time);
    while (heap_min_key(&engine->events) == time)
        end_next(engine);
    while (outages_next(&engine->outages) == time)
        change_nodes(engine);
    engine->failing = 0;
    while (schedule->submitted < count && engine->jobs[schedule->submitted].submit == time)
        arrive(engine, schedule->submitted++);
    while (next_answer(engine) == time)
        take_in(engine);
    engine->wake = NEVER;
    if (engine->now.waiting > 0 && time >= engine->next_start)
        pass(engine);
    if (engine->takes_stock)
        take_stock(engine);
}

static void report(struct engine *engine, int64_t steps)
{
    progress_add(engine->config->progress, steps - engine->steps_reported);
    engine->steps_reported = steps;
}

// Returns the time of the first event that was not played.
static int64_t play(struct engine *engine)
{
    const struct schedule *schedule = engine->schedule;
    size_t count = engine->config->workload->jobs.count;
    int64_t last = min_i64(engine->config->until, CLOCK_MAX);
    for (uint32_t instants = 1;; instants++) {
        int64_t time = min_i64(heap_min_key(&engine->events), next_answer(engine));
        if (engine->next_start > engine->now.time && engine->now.waiting > 0)
            time = min_i64(time, engine->next_start);
        if (schedule->submitted < count)
            time = min_i64(time, engine->jobs[schedule->submitted].submit);
        if (engine->now.waiting > 0)
            time = min_i64(time, max_i64(engine->wake, engine->next_start));
        if (time != NEVER || engine->now.waiting > 0)
            time = min_i64(time, outages_next(&engine->outages));
        if (time > last)
            return time;
        play_instant(engine, time);
        if (instants % INSTANTS_PER_REPORT == 0)
            report(engine,
                   (int64_t)((schedule->submitted - engine->now.waiting) * STEPS_PER_RUN / count));
    }
}

// The head's pace is fixed, so it is known which of the jobs in its backlog it will turn away.
static void foresee_backlog(const struct engine *engine, uint8_t *prospects)
{
    int64_t served = engine->served;
    for (size_t index = engine->taken; index < engine->schedule->submitted; index++) {
        const struct job *job = &engine->jobs[index];
        served = max_i64(served, job->submit) + engine->head.submit_time;
        if (served - job->submit > engine->head.timeout)
            prospects[index] = JOB_FAILED;
        else if (engine->schedule->rejections[job->request])
            prospects[index] = JOB_REJECTED;
    }
}

// Stopping the clock early must not hide the jobs that are as good as lost.
static void foresee_losses(const struct engine *engine)
{
    struct schedule *schedule = engine->schedule;
    schedule->prospects = memory_zeroed(schedule->submitted, sizeof *schedule->prospects);
    for (size_t job = 0; job < schedule->submitted; job++)
        schedule->prospects[job] = schedule->states[job];

    for (size_t ticket = 0; ticket < engine->active.count; ticket++) {
        const struct active *active = &engine->active.items[ticket];
        if (active->job != NO_INDEX && attempt_will_time_out(engine, active))
            schedule->prospects[active->job] = JOB_TIMEOUT;
    }
    foresee_backlog(engine, schedule->prospects);
}

static void stop_clock(struct engine *engine)
{
    advance(engine, engine->config->until);
    engine_extend_makespan(engine);
    for (struct active *active = engine->active.items;
         active < engine->active.items + engine->active.count; active++)
        if (active->job != NO_INDEX && active->start != NEVER)
            attempt_take_stock(engine, active);
    foresee_losses(engine);
    if (engine->config->keeps_history)
        record_moment(engine);
}

bool engine_run(const struct sim_config *config, struct schedule *schedule, struct error *error)
{
    struct engine engine = {.config = config,
                            .jobs = config->workload->jobs.items,
                            .schedule = schedule,
                            .wake = NEVER,
                            .counts_gpus = sizes_count_gpus(config->workload),
                            .head = sim_config_head(config),
                            .contention = contention_create(config->cluster, config->workload),
                            .shapes = open_scheduler(config, schedule)};
    size_t count = config->workload->jobs.count;
    schedule->outcomes = memory_resize(NULL, count, sizeof *schedule->outcomes);
    schedule->states = memory_resize(NULL, count, sizeof *schedule->states);
    schedule->added = engine.contention ? memory_zeroed(count, sizeof *schedule->added) : NULL;
    schedule->usage.by_user =
        arena_zeroed(&schedule->arena, intern_count(&config->workload->users), sizeof(double));
    if (config->keeps_history && config->until == NEVER)
        history_expect(&schedule->history, count);
    outages_init(&engine.outages, config->cluster, config->seed);
    if (config->explains)
        engine.blame = idle_blame_create(&engine);
    engine.takes_stock =
        engine.contention || config->explains || config->keeps_history || config->observer;
    take_stock(&engine);

    schedule->cut_off = play(&engine) != NEVER;
    INVARIANT(schedule->cut_off || engine.now.waiting == 0);
    if (schedule->cut_off && config->until != NEVER)
        stop_clock(&engine);
    if (sim_config_measured_end(config, schedule) > engine.now.time)
        advance(&engine, sim_config_measured_end(config, schedule));
    if (!engine.contention)
        schedule->usage.allocated = schedule->usage.booked = schedule->usage.busy =
            (double)schedule->usage.gpus;
    if (config->observer && config->observer->see_last)
        config->observer->see_last(config->observer, &engine);
    report(&engine, STEPS_PER_RUN);
    idle_blame_destroy(engine.blame);
    contention_destroy(engine.contention);
    shapes_close(&engine.shapes);
    outages_free(&engine.outages);
    heap_free(&engine.events);
    array_free(&engine.active);
    return !schedule->cut_off || config->until != NEVER ||
           fail(error, "these jobs would take over 100,000 years; check their run times, or stop "
                       "the clock with --until");
}

int64_t engine_now(const struct engine *engine)
{
    return engine->now.time;
}

struct scheduler *engine_scheduler(const struct engine *engine)
{
    return engine->shapes.scheduler;
}

struct standing engine_standing(const struct engine *engine, size_t job)
{
    if (job >= engine->schedule->submitted || engine->schedule->states[job] != JOB_PENDING ||
        engine->schedule->outcomes[job].start != NEVER)
        return (struct standing){.is_waiting = false};
    uint32_t shape = engine->shapes.of_request[engine->jobs[job].request];
    if (job >= engine->taken)
        return (struct standing){true, CAUSE_HEAD, shape, NO_INDEX};
    struct waiter first = query_first(engine->shapes.scheduler);
    return (struct standing){true, cause_of_shape(engine, shape), shape,
                             engine->active.items[first.ticket].job};
}
