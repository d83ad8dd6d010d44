#include "sim/engine.h"

#include "base/heap.h"
#include "base/memory.h"
#include "scheduler/scheduler.h"

// Far enough below the end of 64 bits that any one more duration can be added.
#define CLOCK_MAX (100000 * YEAR)

enum { INSTANTS_PER_REPORT = 1 << 12 };

// A job that the scheduler knows.
struct active {
    uint32_t job;
    bool fails; // as it starts
    int64_t cpus, gpus;
    double memory;
};

struct engine {
    const struct setup *setup;
    const struct job *jobs;
    struct schedule *schedule;
    struct scheduler *scheduler;
    struct heap events;          // of tickets
    ARRAY(struct active) active; // by ticket
    struct moment now;
    struct head_model head;
    size_t taken;       // the first so many jobs have got through the head, or timed out
    int64_t served;     // when the head was done with the last of those
    int64_t next_start; // the head starts no job before this
    int64_t steps_reported;
};

static struct scheduler *open_scheduler(const struct setup *setup, struct schedule *schedule)
{
    struct scheduler *scheduler = scheduler_create(setup->cluster, setup->policy, setup->seed);
    size_t count = intern_count(&setup->workload->requests);
    *schedule = (struct schedule){0};
    schedule->rejections = arena_zeroed(&schedule->arena, count, sizeof *schedule->rejections);
    for (size_t request = 0; request < count; request++) {
        uint32_t shape = scheduler_add_shape(scheduler, workload_request(setup->workload, request));
        const char *reason = scheduler_rejection(scheduler, shape);
        if (reason)
            schedule->rejections[request] = arena_text(&schedule->arena, reason);
    }
    return scheduler;
}

void engine_screen(const struct setup *setup, struct schedule *schedule)
{
    scheduler_destroy(open_scheduler(setup, schedule));
}

static void advance(struct engine *engine, int64_t time)
{
    struct moment *now = &engine->now;
    struct usage *usage = &engine->schedule->usage;
    int64_t span = most(time - most(now->time, engine->setup->warmup), 0);
    usage->cpus += (wide_int)now->cpus * span;
    usage->gpus += (wide_int)now->gpus * span;
    usage->memory += now->memory * (double)span;
    now->time = time;
}

static void close_job(struct engine *engine, size_t job, enum job_state state)
{
    engine->schedule->states[job] = (uint8_t)state;
    engine->schedule->outcomes[job].end = engine->now.time;
    engine->schedule->makespan = engine->now.time;
}

static void end(struct engine *engine, uint32_t ticket)
{
    const struct active *active = &engine->active.items[ticket];
    const struct job *job = &engine->jobs[active->job];
    int64_t start = engine->schedule->outcomes[active->job].start;
    struct moment *now = &engine->now;
    enum job_state state = JOB_CANCELLED;
    if (start == NEVER) {
        now->waiting--;
    } else {
        now->running--;
        now->cpus -= active->cpus;
        now->gpus -= active->gpus;
        now->memory -= active->memory;
        if (active->fails)
            state = JOB_FAILED;
        else if (now->time - start == job_duration(job))
            state = job->runtime > job->limit ? JOB_TIMEOUT : JOB_COMPLETED;
    }
    close_job(engine, active->job, state);
    scheduler_remove(engine->scheduler, ticket);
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
        close_job(engine, index, JOB_FAILED);
    } else if (engine->schedule->rejections[job->request]) {
        engine->schedule->states[index] = JOB_REJECTED;
    } else if (job->cancel <= engine->now.time) {
        close_job(engine, index, JOB_CANCELLED);
    } else {
        uint32_t ticket =
            scheduler_submit(engine->scheduler, &(struct submission){job->request, job->limit});
        array_reserve(&engine->active, (size_t)ticket + 1);
        engine->active.items[ticket].job = (uint32_t)index;
        if (job->cancel != NEVER)
            heap_set(&engine->events, ticket, job->cancel, index);
        return;
    }
    engine->now.waiting--;
}

static void record_berths(struct history *history, uint32_t job, const struct start *start)
{
    for (size_t index = 0; index < start->holding_count; index++) {
        const struct holding *holding = &start->holdings[index];
        array_push(&history->berths, (struct berth){job, holding->node, (uint32_t)holding->tasks,
                                                    holding->share_count, history->shares.count});
        for (size_t share = 0; share < holding->share_count; share++)
            array_push(&history->shares, holding->shares[share]);
    }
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
    active->cpus = request->tasks * request->cpus;
    active->gpus = request->tasks * request->gpus;
    active->memory = request->memory ? stated_memory(engine->setup->cluster, start) : 0;
    active->fails = now->running >= engine->head.most_running;
    engine->next_start = now->time + engine->head.start_gap;
    now->waiting--;
    now->running++;
    now->cpus += active->cpus;
    now->gpus += active->gpus;
    now->memory += active->memory;
    engine->schedule->outcomes[active->job].start = now->time;
    engine->schedule->states[active->job] = JOB_RUNNING;
    int64_t duration = active->fails ? 0 : job_duration(job);
    heap_set(&engine->events, start->ticket, least(now->time + duration, job->cancel), active->job);
    if (engine->setup->keeps_history)
        record_berths(&engine->schedule->history, active->job, start);
}

static void record_moment(struct history *history, const struct moment *now)
{
    if (history->moments.count > 0 && array_last(&history->moments).time == now->time)
        history->moments.count--;
    array_push(&history->moments, *now);
}

static void play_instant(struct engine *engine, int64_t time)
{
    struct schedule *schedule = engine->schedule;
    size_t count = engine->setup->workload->jobs.count;
    advance(engine, time);
    while (heap_least_key(&engine->events) == time)
        end(engine, heap_pop(&engine->events).item);
    while (schedule->submitted < count && engine->jobs[schedule->submitted].submit == time)
        arrive(engine, schedule->submitted++);
    while (next_answer(engine) == time)
        take_in(engine);
    if (engine->now.waiting > 0 && time >= engine->next_start) {
        const struct decisions *decisions =
            scheduler_pass(engine->scheduler, time, engine->head.start_gap ? 1 : SIZE_MAX);
        for (size_t index = 0; index < decisions->starts.count; index++)
            begin(engine, &decisions->starts.items[index]);
    }
    if (engine->setup->keeps_history)
        record_moment(&schedule->history, &engine->now);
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

bool engine_run(const struct setup *setup, struct schedule *schedule, struct error *error)
{
    struct engine engine = {.setup = setup,
                            .jobs = setup->workload->jobs.items,
                            .schedule = schedule,
                            .head = setup_head(setup),
                            .scheduler = open_scheduler(setup, schedule)};
    size_t count = setup->workload->jobs.count;
    schedule->outcomes = memory_resize(NULL, count, sizeof *schedule->outcomes);
    schedule->states = memory_resize(NULL, count, sizeof *schedule->states);
    array_reserve(&engine.active, 1);
    if (setup->keeps_history)
        record_moment(&schedule->history, &engine.now);

    schedule->cut_off = play(&engine) != NEVER;
    INVARIANT(schedule->cut_off || engine.now.waiting == 0);
    if (schedule->cut_off && setup->until != NEVER) {
        advance(&engine, setup->until);
        schedule->makespan = setup->until;
        if (setup->keeps_history)
            record_moment(&schedule->history, &engine.now);
    }
    report(&engine, STEPS_PER_RUN);
    scheduler_destroy(engine.scheduler);
    heap_free(&engine.events);
    array_free(&engine.active);
    return !schedule->cut_off || setup->until != NEVER ||
           fail(error, "these jobs would take over 100,000 years; check their run times, or stop "
                       "the clock with --until");
}
