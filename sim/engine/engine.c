// The main loop. It asks each event source for the time of its next event, moves the clock to the
// earliest, and plays that instant: all the events that are due, source by source, and then one
// pass of the scheduler.
#include "sim/engine/engine_state.h"

#include "base/util/memory.h"
#include "scheduler/speed.h"
#include "sim/engine/active_jobs.h"
#include "sim/engine/peers.h"
#include "sim/engine/sizes.h"
#include "sim/engine/unfinished.h"

enum { INSTANTS_PER_REPORT = 4096 };

// The workload is sorted by submit time, so the count of submitted jobs is a cursor over it.
static int64_t next_arrival(const struct engine *engine)
{
    size_t index = engine->schedule->submitted;
    if (index == engine->job_count)
        return NEVER;
    return engine->jobs[index].submit;
}

static void play_arrival(struct engine *engine)
{
    struct schedule *schedule = engine->schedule;
    size_t index = schedule->submitted;
    schedule->submitted++;

    schedule->outcomes[index] = (struct outcome){.start = NEVER, .end = NEVER};
    schedule->states[index] = JOB_PENDING;
    if (schedule->eligible)
        schedule->eligible[index] = engine->now.time;
    engine->now.waiting++;
}

static int64_t next_wake(const struct engine *engine)
{
    if (engine->next_pass == NEVER || !engine_has_queue(engine))
        return NEVER;
    return max_i64(engine->next_pass, engine->head.next_start);
}

static int64_t next_change_of_nodes(const struct engine *engine)
{
    return min_i64(node_events_next(engine), scaling_next_event(&engine->scaling));
}

// The time of the next instant; NEVER if the run is over. Each event source gives the time of its
// next event, which is not in the past, or NEVER.
static inline int64_t next_instant(struct engine *engine)
{
    int64_t foreground = lifecycle_next_end(&engine->lifecycle);
    foreground = min_i64(foreground, lifecycle_next_release(&engine->lifecycle));
    foreground = min_i64(foreground, next_arrival(engine));
    foreground = min_i64(foreground, simulated_head_next_answer(engine));
    foreground = min_i64(foreground, simulated_head_next_start(engine));

    // These may go on for ever, so they alone do not keep the run going. But a waiting job may need
    // one, such as a node's repair.
    int64_t background = min_i64(next_change_of_nodes(engine), next_wake(engine));
    if (foreground == NEVER && !stall_may_end(engine, background))
        return NEVER;
    return min_i64(foreground, background);
}

// Events that fall at one time are played in this order. A source that is not here only calls for
// the pass that ends every instant.
static void play_due_events(struct engine *engine)
{
    int64_t now = engine->now.time;
    while (lifecycle_next_end(&engine->lifecycle) == now)
        lifecycle_end_next(&engine->lifecycle);
    while (node_events_next(engine) == now)
        node_events_play(engine);
    if (engine->scaling.provider)
        provider_play_events(engine->scaling.provider, now);
    while (lifecycle_next_release(&engine->lifecycle) == now)
        lifecycle_release_next(&engine->lifecycle);
    while (next_arrival(engine) == now)
        play_arrival(engine);
    while (simulated_head_next_answer(engine) == now)
        simulated_head_answer(engine);
}

// Moves the clock, and adds up what is measured over time and not for each job.
static inline void advance_clock(struct engine *engine, int64_t time)
{
    struct moment *now = &engine->now;
    struct usage *usage = &engine->schedule->usage;
    int64_t span = sim_config_measured_time(engine->config, now->time, time);

    if (engine->contention) {
        usage->allocated += now->allocated * (double)span;
        usage->booked += now->booked * (double)span;
        usage->busy += now->busy * (double)span;
    }
    if (engine->node_events.gpus_down > 0)
        engine->node_events.gpu_time_down += engine->node_events.gpus_down * (double)span;
    if (engine->blame)
        idle_blame_accrue(engine->blame, span);
    pool_blame_accrue(&engine->pool_blame, now, time);
    now->time = time;
}

static void make_pass(struct engine *engine)
{
    int64_t now = engine->now.time;
    engine->next_pass = NEVER;
    if (!engine_has_queue(engine) || !simulated_head_may_start(&engine->head, now))
        return;

    size_t max_starts = simulated_head_max_starts(&engine->head);
    engine->next_pass = lifecycle_pass(&engine->lifecycle, now, max_starts);
}

static void record_moment(struct engine *engine)
{
    history_add_moment(&engine->schedule->history, &engine->now);
    if (engine->blame)
        idle_blame_record(engine->blame);
}

// Gives each job whose GPUs gained or lost a job its new pace, and notes how much GPU is in use.
static void update_gpus(struct engine *engine)
{
    struct moment *now = &engine->now;
    double gpus = (double)now->gpus;
    struct gpu_levels levels = {.allocated = gpus, .booked = gpus, .busy = gpus};
    if (engine->contention) {
        contention_update(engine->contention, active_job_set_slowdown, engine);
        levels = contention_levels(engine->contention);
    }

    now->allocated = levels.allocated;
    now->booked = levels.booked;
    now->busy = levels.busy;
}

// Updates GPU contention, blame, history and the observer. It is skipped if the run has none.
static void follow_instant(struct engine *engine)
{
    const struct sim_config *config = engine->config;
    update_gpus(engine);
    if (engine->blame)
        engine->now.idle_cause = idle_blame_update(engine->blame);
    if (config->keeps_history)
        record_moment(engine);
    if (config->observer && config->observer->after_instant)
        config->observer->after_instant(config->observer, engine);
}

static void report_progress(struct engine *engine, int64_t steps)
{
    progress_add(engine->config->progress, steps - engine->steps_reported);
    engine->steps_reported = steps;
}

static inline void play_instant(struct engine *engine, int64_t time)
{
    advance_clock(engine, time);
    play_due_events(engine);
    make_pass(engine);
    if (engine->scaling.provider)
        provider_scale(engine->scaling.provider, time);
    if (engine->follows_instants)
        follow_instant(engine);
}

// Plays the instants up to `last`. Returns false if events are left.
static bool play_instants(struct engine *engine, int64_t last)
{
    last = min_i64(last, min_i64(engine->config->until, CLOCK_MAX));
    for (uint32_t instants = 1;; instants++) {
        int64_t time = next_instant(engine);
        if (time > last)
            return time == NEVER;

        play_instant(engine, time);
        if (instants % INSTANTS_PER_REPORT == 0) {
            size_t jobs_done = engine->schedule->submitted - engine->now.waiting;
            report_progress(engine, (int64_t)(jobs_done * STEPS_PER_RUN / engine->job_count));
        }
    }
}

// Stops the clock at `until`, with jobs unfinished.
static void stop_clock(struct engine *engine)
{
    advance_clock(engine, engine->config->until);
    engine_extend_makespan(engine);
    unfinished_jobs_record(engine);
    if (engine->pool_use)
        pool_use_settle(engine->pool_use, engine->now.time);
    if (engine->config->keeps_history)
        record_moment(engine);
}

// Ends a run in which jobs still wait, although nothing can happen any more.
static void strand_jobs(struct engine *engine)
{
    // Jobs that still run are deadlocked, and what they have held must lie within the run.
    if (engine->now.running > 0)
        engine_extend_makespan(engine);
    if (engine->now.running > 0 && engine->pool_use)
        pool_use_settle(engine->pool_use, engine->now.time);

    engine->schedule->stranded = engine->now.waiting;
    unfinished_jobs_record(engine);
    stall_undo(engine);
}

// Says which requests the scheduler rejects. The schedule has that for the first `known` already.
static void find_rejections(struct schedule *schedule, const struct shapes *shapes, size_t known)
{
    const char **rejections =
        arena_zeroed(&schedule->arena, shapes->request_count, sizeof *rejections);
    for (size_t request = 0; request < known; request++)
        rejections[request] = schedule->rejections[request];

    for (size_t request = known; request < shapes->request_count; request++) {
        const char *reason = scheduler_rejection(shapes->scheduler, shapes->of_request[request]);
        if (reason)
            rejections[request] = arena_text(&schedule->arena, reason);
    }
    schedule->rejections = rejections;
}

void engine_find_rejections(const struct sim_config *config, struct schedule *schedule)
{
    struct shapes shapes = shapes_open(config, false);
    *schedule = (struct schedule){0};
    find_rejections(schedule, &shapes, 0);
    shapes_close(&shapes);
}

static void allocate_results(const struct engine *engine)
{
    const struct sim_config *config = engine->config;
    struct schedule *schedule = engine->schedule;
    size_t users = intern_count(&config->workload->users);

    schedule->outcomes = memory_resize(NULL, engine->job_count, sizeof *schedule->outcomes);
    schedule->states = memory_resize(NULL, engine->job_count, sizeof *schedule->states);
    schedule->usage.by_user = arena_zeroed(&schedule->arena, users, sizeof(double));
    if (engine->contention)
        schedule->added = memory_zeroed(engine->job_count, sizeof *schedule->added);
    if (workload_terms_slow_across_racks(engine->terms))
        schedule->rack_added = memory_zeroed(engine->job_count, sizeof *schedule->rack_added);
    if (cluster_has_speeds(config->cluster) || workload_terms_have_speeds(engine->terms))
        schedule->hardware_added = memory_zeroed(engine->job_count, sizeof(double));
    if (workload_terms_hold_jobs(engine->terms))
        schedule->eligible = memory_resize(NULL, engine->job_count, sizeof *schedule->eligible);
    if (config->keeps_history && config->until == NEVER)
        history_expect(&schedule->history, engine->job_count);
}

static void engine_init(struct engine *engine, const struct sim_config *config,
                        struct schedule *schedule)
{
    *engine = (struct engine){
        .config = config,
        .jobs = config->workload->jobs.items,
        .job_count = config->workload->jobs.count,
        .schedule = schedule,
        .shapes = shapes_open(config, false),
        .next_pass = NEVER,
        .terms = workload_terms_create(config->workload),
        .array_request = NO_INDEX,
        .head = {.model = sim_config_head(config)},
        .peers = peers_create(config->workload),
        .contention = contention_create(config->cluster, config->workload),
        .counts_gpus = sizes_count_gpus(config->workload),
    };
    engine->lifecycle = lifecycle_create(engine->shapes.scheduler, config->cluster, config->policy,
                                         engine->peers ? &PEER_HOOKS : &ACTIVE_JOB_HOOKS, engine);
    outages_init(&engine->node_events.outages, config->cluster, config->seed);

    *schedule = (struct schedule){0};
    find_rejections(schedule, &engine->shapes, 0);
    allocate_results(engine);
    scaling_begin(engine);
    engine->pool_use = pool_use_create(config, schedule, engine->contention);
    engine->pool_blame = pool_blame_create(config, schedule, engine->shapes.scheduler);
    if (config->observer)
        engine->slots = memory_zeroed(engine->job_count, sizeof *engine->slots);
    if (config->explains)
        engine->blame = idle_blame_create(engine);
    if (!config->observer && !config->explains && engine->head.model.start_gap == 0)
        scheduler_allow_unsorted_queue(engine->shapes.scheduler);
    engine->follows_instants =
        engine->contention || engine->blame || config->keeps_history || config->observer;
}

void engine_close(struct engine *engine)
{
    idle_blame_destroy(engine->blame);
    peers_destroy(engine->peers);
    contention_destroy(engine->contention);
    scaling_free(&engine->scaling);
    outages_free(&engine->node_events.outages);
    lifecycle_free(&engine->lifecycle);
    workload_terms_destroy(engine->terms);
    shapes_close(&engine->shapes);
    running_jobs_free(&engine->running_jobs);
    intern_free(&engine->reasons);
    array_free(&engine->reason_copies);
    free(engine->slots);
    array_free(&engine->spare_jobs);
    arena_free(&engine->active_jobs);
    free(engine);
}

// After the last job, idle nodes are still removed, and lost ones replaced.
static void play_nodes_until(struct engine *engine, int64_t end)
{
    while (engine->scaling.provider && next_change_of_nodes(engine) < end)
        play_instant(engine, next_change_of_nodes(engine));
}

static void finish_schedule(struct engine *engine)
{
    const struct sim_config *config = engine->config;
    struct schedule *schedule = engine->schedule;
    if (schedule->cut_off && config->until != NEVER)
        stop_clock(engine);
    else if (!schedule->cut_off && engine->now.waiting + engine->now.running > 0)
        strand_jobs(engine);
    if (engine->peers)
        peers_finish(engine);

    const char *unknown_id = workload_terms_unknown_id(engine->terms);
    if (unknown_id)
        schedule->unknown_dependency = arena_text(&schedule->arena, unknown_id);

    // A stated period counts whole, even if its jobs have ended early.
    int64_t end = sim_config_measured_end(config, schedule);
    if (engine->now.waiting + engine->now.running == 0)
        play_nodes_until(engine, end);
    if (end > engine->now.time)
        advance_clock(engine, end);

    // Without contention, whatever a job books is allocated and busy too.
    if (!engine->contention) {
        struct usage *usage = &schedule->usage;
        usage->allocated = (double)usage->gpus;
        usage->booked = (double)usage->gpus;
        usage->busy = (double)usage->gpus;
    }
}

struct engine *engine_open(const struct sim_config *config, struct schedule *schedule)
{
    struct engine *engine = memory_zeroed(1, sizeof *engine);
    engine_init(engine, config, schedule);
    follow_instant(engine);
    return engine;
}

void engine_play_until(struct engine *engine, int64_t time)
{
    engine->schedule->cut_off = !play_instants(engine, time);
}

bool engine_play_next(struct engine *engine, int64_t last)
{
    int64_t time = next_instant(engine);
    engine->schedule->cut_off = time != NEVER;
    if (time > min_i64(last, min_i64(engine->config->until, CLOCK_MAX)))
        return false;

    play_instant(engine, time);
    return true;
}

void engine_note_request(struct engine *engine, uint32_t request)
{
    INVARIANT(!engine->blame);
    size_t known = engine->shapes.request_count;
    if (request < known)
        return;

    shapes_add_requests(&engine->shapes, engine->config->workload);
    find_rejections(engine->schedule, &engine->shapes, known);
}

bool engine_run(const struct sim_config *config, struct schedule *schedule, struct error *error)
{
    struct engine *engine = engine_open(config, schedule);
    engine_play_until(engine, NEVER);
    finish_schedule(engine);

    if (config->observer && config->observer->after_run)
        config->observer->after_run(config->observer, engine);
    report_progress(engine, STEPS_PER_RUN);
    bool have_rules_worked = scheduler_check_own_rules(engine->shapes.scheduler, error);
    engine_close(engine);

    if (!have_rules_worked)
        return false;
    if (schedule->cut_off && config->until == NEVER)
        return fail(error, "these jobs would take over 100,000 years; check their run times, or "
                           "stop the clock with --until");
    return true;
}
