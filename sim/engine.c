#include "sim/engine.h"

#include <math.h>

#include "base/heap.h"
#include "base/memory.h"
#include "sim/devices.h"
#include "sim/shapes.h"

// Far enough below the end of 64 bits that any one more duration can be added.
#define CLOCK_MAX (100000 * YEAR)

enum { INSTANTS_PER_REPORT = 1 << 12 };

// A job that the scheduler knows.
struct active {
    uint32_t job;
    enum failure failure; // as it starts
    int64_t cpus, gpus;
    double memory;
    int64_t finish; // at its present pace
    int64_t paced;  // since when it has had that pace
    double slowdown, work_done;
};

struct engine {
    const struct setup *setup;
    const struct job *jobs;
    struct schedule *schedule;
    struct shapes shapes;
    struct devices *devices;     // or NULL
    struct heap events;          // of tickets
    ARRAY(struct active) active; // by ticket
    struct moment now;
    bool takes_stock;
    double gpu_capacity;
    struct head_model head;
    size_t taken;             // the first so many jobs have got through the head, or timed out
    int64_t served;           // when the head was done with the last of those
    int64_t next_start;       // the head starts no job before this
    uint32_t failing;         // of the running jobs, so many have just started only to fail
    size_t next_wanting_gpus; // of the jobs that the head has yet to take, where `explains`
    int64_t steps_reported;
};

static struct shapes open_scheduler(const struct setup *setup, struct schedule *schedule)
{
    struct shapes shapes = shapes_open(setup, false);
    size_t count = intern_count(&setup->workload->requests);
    *schedule = (struct schedule){0};
    schedule->rejections = arena_zeroed(&schedule->arena, count, sizeof *schedule->rejections);
    for (size_t request = 0; request < count; request++) {
        const char *reason = scheduler_rejection(shapes.scheduler, shapes.of_request[request]);
        if (reason)
            schedule->rejections[request] = arena_text(&schedule->arena, reason);
    }
    return shapes;
}

void engine_screen(const struct setup *setup, struct schedule *schedule)
{
    struct shapes shapes = open_scheduler(setup, schedule);
    shapes_close(&shapes);
}

static void advance(struct engine *engine, int64_t time)
{
    struct moment *now = &engine->now;
    struct usage *usage = &engine->schedule->usage;
    int64_t span = most(time - most(now->time, engine->setup->warmup), 0);
    usage->cpus += (wide_int)now->cpus * span;
    usage->gpus += (wide_int)now->gpus * span;
    usage->memory += now->memory * (double)span;
    if (engine->devices) {
        usage->allocated += now->allocated * (double)span;
        usage->booked += now->booked * (double)span;
        usage->busy += now->busy * (double)span;
    }
    if (engine->setup->explains)
        usage->idle[now->idle_cause] += (engine->gpu_capacity - now->allocated) * (double)span;
    now->time = time;
}

static void close_job(struct engine *engine, size_t job, enum job_state state)
{
    engine->schedule->states[job] = (uint8_t)state;
    engine->schedule->outcomes[job].end = engine->now.time;
    engine->schedule->makespan = engine->now.time;
}

static void fail_job(struct engine *engine, size_t job, enum failure failure)
{
    struct schedule *schedule = engine->schedule;
    if (!schedule->failures)
        schedule->failures =
            memory_zeroed(engine->setup->workload->jobs.count, sizeof *schedule->failures);
    schedule->failures[job] = (uint8_t)failure;
    close_job(engine, job, JOB_FAILED);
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
    int64_t start = engine->schedule->outcomes[active->job].start;
    heap_set(&engine->events, ticket,
             least(start + least(active->finish - start, job->limit), job->cancel), active->job);
}

static void retime(void *context, uint32_t ticket, double slowdown)
{
    struct engine *engine = context;
    struct active *active = &engine->active.items[ticket];
    if (slowdown == active->slowdown)
        return;
    catch_up(engine, active);
    active->slowdown = slowdown;
    double left = fmax((double)engine->jobs[active->job].runtime - active->work_done, 0) * slowdown;
    active->finish = engine->now.time + llround(fmin(left, (double)CLOCK_MAX + 1));
    set_end(engine, ticket);
}

static void end(struct engine *engine, uint32_t ticket)
{
    struct active *active = &engine->active.items[ticket];
    int64_t start = engine->schedule->outcomes[active->job].start;
    struct moment *now = &engine->now;
    if (start == NEVER) {
        now->waiting--;
        close_job(engine, active->job, JOB_CANCELLED);
    } else {
        now->running--;
        now->cpus -= active->cpus;
        now->gpus -= active->gpus;
        now->memory -= active->memory;
        close_job(engine, active->job,
                  now->time == active->finish                            ? JOB_COMPLETED
                  : now->time - start == engine->jobs[active->job].limit ? JOB_TIMEOUT
                                                                         : JOB_CANCELLED);
        if (active->failure) {
            fail_job(engine, active->job, active->failure);
        } else if (engine->devices) {
            catch_up(engine, active);
            devices_leave(engine->devices, ticket);
        }
    }
    scheduler_remove(engine->shapes.scheduler, ticket);
}

static void arrive(struct engine *engine, size_t index)
{
    engine->schedule->outcomes[index] = (struct outcome){NEVER, NEVER};
    engine->schedule->states[index] = JOB_PENDING;
    engine->now.waiting++;
}

static int64_t next_served(const struct engine *engine)
{
    return most(engine->served, engine->jobs[engine->taken].submit) + engine->head.submit_time;
}

// When the next submit is answered, or its client gives up; NEVER if none is under way.
static int64_t next_answer(const struct engine *engine)
{
    if (engine->taken == engine->schedule->submitted)
        return NEVER;
    int64_t submit = engine->jobs[engine->taken].submit;
    return submit + least(next_served(engine) - submit, engine->head.timeout);
}

static void take_in(struct engine *engine)
{
    engine->served = next_served(engine);
    size_t index = engine->taken++;
    const struct job *job = &engine->jobs[index];
    if (engine->served > engine->now.time) {
        fail_job(engine, index, FAILURE_SUBMIT);
    } else if (engine->schedule->rejections[job->request]) {
        engine->schedule->states[index] = JOB_REJECTED;
    } else if (job->cancel <= engine->now.time) {
        close_job(engine, index, JOB_CANCELLED);
    } else {
        uint32_t ticket = scheduler_submit(
            engine->shapes.scheduler,
            &(struct submission){engine->shapes.of_request[job->request], job->limit});
        array_reserve(&engine->active, (size_t)ticket + 1);
        engine->active.items[ticket].job = (uint32_t)index;
        if (job->cancel != NEVER)
            heap_set(&engine->events, ticket, job->cancel, index);
        return;
    }
    engine->now.waiting--;
}

static double stated_memory(const struct cluster *cluster, const struct start *start)
{
    double memory = 0;
    for (size_t index = 0; index < start->holding_count; index++)
        if (cluster_pool_of(cluster, start->holdings[index].node)->memory != MEMORY_UNLIMITED)
            memory += (double)start->holdings[index].memory;
    return memory;
}

static void begin(struct engine *engine, const struct start *start)
{
    struct active *active = &engine->active.items[start->ticket];
    const struct job *job = &engine->jobs[active->job];
    const struct request *request = workload_request(engine->setup->workload, job->request);
    struct moment *now = &engine->now;
    enum failure failure =
        now->running - engine->failing >= engine->head.most_running         ? FAILURE_HEAD_MEMORY
        : engine->devices && !devices_join(engine->devices, start, request) ? FAILURE_GPU_MEMORY
                                                                            : FAILURE_NONE;
    *active = (struct active){active->job,
                              failure,
                              request->tasks * request->cpus,
                              request->tasks * request->gpus,
                              request->memory ? stated_memory(engine->setup->cluster, start) : 0,
                              .finish = now->time + (failure ? 0 : job->runtime),
                              .paced = now->time,
                              .slowdown = 1};
    engine->failing += failure != FAILURE_NONE;
    engine->next_start = now->time + engine->head.start_gap;
    now->waiting--;
    now->running++;
    now->cpus += active->cpus;
    now->gpus += active->gpus;
    now->memory += active->memory;
    engine->schedule->outcomes[active->job].start = now->time;
    engine->schedule->states[active->job] = JOB_RUNNING;
    set_end(engine, start->ticket);
    if (engine->setup->keeps_history)
        history_add_start(&engine->schedule->history, active->job, start);
}

static uint8_t cause_of_shape(const struct engine *engine, uint32_t shape)
{
    enum cause cause = outlook_cause(engine->shapes.scheduler, shape);
    return cause == CAUSE_QUEUE && engine->next_start > engine->now.time ? CAUSE_HEAD
                                                                         : (uint8_t)cause;
}

static uint8_t cause_of_idleness(struct engine *engine)
{
    struct waiter first = outlook_first(engine->shapes.scheduler, true);
    if (first.ticket != NO_INDEX)
        return cause_of_shape(engine, first.shape);
    size_t *next = &engine->next_wanting_gpus;
    for (*next = (size_t)most((int64_t)*next, (int64_t)engine->taken);
         *next < engine->schedule->submitted; ++*next)
        if (workload_request(engine->setup->workload, engine->jobs[*next].request)->gpus)
            return CAUSE_HEAD;
    return CAUSE_NO_DEMAND;
}

// All that follows from an instant, and that a plain run does without.
static void take_stock(struct engine *engine)
{
    const struct setup *setup = engine->setup;
    struct moment *now = &engine->now;
    struct gpu_levels levels = {(double)now->gpus, (double)now->gpus, (double)now->gpus};
    if (engine->devices) {
        devices_settle(engine->devices, retime, engine);
        levels = devices_levels(engine->devices);
    }
    now->allocated = levels.allocated;
    now->booked = levels.booked;
    now->busy = levels.busy;
    if (setup->explains)
        now->idle_cause = cause_of_idleness(engine);
    if (setup->keeps_history)
        history_add_moment(&engine->schedule->history, now);
    if (setup->observer && setup->observer->see)
        setup->observer->see(setup->observer, engine);
}

static void play_instant(struct engine *engine, int64_t time)
{
    struct schedule *schedule = engine->schedule;
    size_t count = engine->setup->workload->jobs.count;
    advance(engine, time);
    while (heap_least_key(&engine->events) == time)
        end(engine, heap_pop(&engine->events).item);
    engine->failing = 0;
    while (schedule->submitted < count && engine->jobs[schedule->submitted].submit == time)
        arrive(engine, schedule->submitted++);
    while (next_answer(engine) == time)
        take_in(engine);
    if (engine->now.waiting > 0 && time >= engine->next_start) {
        const struct decisions *decisions =
            scheduler_pass(engine->shapes.scheduler, time, engine->head.start_gap ? 1 : SIZE_MAX);
        for (size_t index = 0; index < decisions->starts.count; index++)
            begin(engine, &decisions->starts.items[index]);
    }
    if (engine->takes_stock)
        take_stock(engine);
}

static void report(struct engine *engine, int64_t steps)
{
    progress_add(engine->setup->progress, steps - engine->steps_reported);
    engine->steps_reported = steps;
}

// Returns the time of the first event that was not played.
static int64_t play(struct engine *engine)
{
    const struct schedule *schedule = engine->schedule;
    size_t count = engine->setup->workload->jobs.count;
    int64_t last = least(engine->setup->until, CLOCK_MAX);
    for (uint32_t instants = 1;; instants++) {
        int64_t time = least(heap_least_key(&engine->events), next_answer(engine));
        if (engine->next_start > engine->now.time && engine->now.waiting > 0)
            time = least(time, engine->next_start);
        if (schedule->submitted < count)
            time = least(time, engine->jobs[schedule->submitted].submit);
        if (time > last)
            return time;
        play_instant(engine, time);
        if (instants % INSTANTS_PER_REPORT == 0)
            report(engine,
                   (int64_t)((schedule->submitted - engine->now.waiting) * STEPS_PER_RUN / count));
    }
}

static void stop_clock(struct engine *engine)
{
    advance(engine, engine->setup->until);
    engine->schedule->makespan = engine->setup->until;
    for (size_t index = 0; engine->devices && index < engine->events.entries.count; index++) {
        struct active *active = &engine->active.items[engine->events.entries.items[index].item];
        if (engine->schedule->states[active->job] == JOB_RUNNING)
            catch_up(engine, active);
    }
    if (engine->setup->keeps_history)
        history_add_moment(&engine->schedule->history, &engine->now);
}

bool engine_run(const struct setup *setup, struct schedule *schedule, struct error *error)
{
    struct engine engine = {.setup = setup,
                            .jobs = setup->workload->jobs.items,
                            .schedule = schedule,
                            .head = setup_head(setup),
                            .gpu_capacity = (double)cluster_capacity(setup->cluster).gpus,
                            .devices = devices_create(setup->cluster, setup->workload),
                            .shapes = open_scheduler(setup, schedule)};
    size_t count = setup->workload->jobs.count;
    schedule->outcomes = memory_resize(NULL, count, sizeof *schedule->outcomes);
    schedule->states = memory_resize(NULL, count, sizeof *schedule->states);
    schedule->added = engine.devices ? memory_zeroed(count, sizeof *schedule->added) : NULL;
    engine.takes_stock =
        engine.devices || setup->explains || setup->keeps_history || setup->observer;
    take_stock(&engine);

    schedule->cut_off = play(&engine) != NEVER;
    INVARIANT(schedule->cut_off || engine.now.waiting == 0);
    if (schedule->cut_off && setup->until != NEVER)
        stop_clock(&engine);
    if (!engine.devices)
        schedule->usage.allocated = schedule->usage.booked = schedule->usage.busy =
            (double)schedule->usage.gpus;
    if (setup->observer && setup->observer->see_last)
        setup->observer->see_last(setup->observer, &engine);
    report(&engine, STEPS_PER_RUN);
    devices_destroy(engine.devices);
    shapes_close(&engine.shapes);
    heap_free(&engine.events);
    array_free(&engine.active);
    return !schedule->cut_off || setup->until != NEVER ||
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
    if (job >= engine->schedule->submitted || engine->schedule->states[job] != JOB_PENDING)
        return (struct standing){.is_waiting = false};
    uint32_t shape = engine->shapes.of_request[engine->jobs[job].request];
    if (job >= engine->taken)
        return (struct standing){true, CAUSE_HEAD, shape, NO_INDEX};
    struct waiter first = outlook_first(engine->shapes.scheduler, false);
    return (struct standing){true, cause_of_shape(engine, shape), shape,
                             engine->active.items[first.ticket].job};
}
