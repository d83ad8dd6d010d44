#include "sim/engine/idle_blame.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/engine/engine_state.h"

// Waiting jobs that are not in the queue. They are counted by shape, as there can be very many.
struct shape_counts {
    int64_t *jobs;          // by shape
    ARRAY(uint32_t) shapes; // each shape that has jobs, and perhaps some that have just lost theirs
    bool *is_listed;        // by shape: whether it is in `shapes`
};

// The submits that the head has yet to answer. Each job is added once and taken off once, so
// keeping up costs O(1) for each.
struct backlog {
    size_t from; // the first job that is counted
    size_t to;   // the job after the last that is counted
    struct shape_counts counts;
};

struct idle_blame {
    const struct engine *engine;
    struct gpu_demand *demand;
    struct backlog backlog;
    struct shape_counts held;

    // These hold from the last instant until the next.
    double by_cause[CAUSE_NO_DEMAND]; // idle GPUs
    gpu_shortage_list shortages;
};

static struct shape_counts shape_counts_create(size_t shapes)
{
    return (struct shape_counts){.jobs = memory_zeroed(shapes, sizeof(int64_t)),
                                 .is_listed = memory_zeroed(shapes, sizeof(bool))};
}

static void shape_counts_free(struct shape_counts *counts)
{
    free(counts->jobs);
    free(counts->is_listed);
    array_free(&counts->shapes);
}

static void shape_counts_add(struct shape_counts *counts, uint32_t shape, int64_t jobs)
{
    counts->jobs[shape] += jobs;
    if (!counts->is_listed[shape])
        array_push(&counts->shapes, shape);
    counts->is_listed[shape] = true;
}

struct idle_blame *idle_blame_create(const struct engine *engine)
{
    struct idle_blame *blame = memory_zeroed(1, sizeof *blame);
    blame->engine = engine;
    blame->demand = gpu_demand_create(engine->shapes.scheduler);
    blame->backlog.counts = shape_counts_create(engine->shapes.count);
    blame->held = shape_counts_create(engine->shapes.count);

    struct schedule *schedule = engine->schedule;
    schedule->usage.shortage_count = engine->shapes.count;
    schedule->usage.shortages =
        arena_zeroed(&schedule->arena, engine->shapes.count, sizeof(struct shortage));
    return blame;
}

void idle_blame_destroy(struct idle_blame *blame)
{
    if (!blame)
        return;
    gpu_demand_destroy(blame->demand);
    shape_counts_free(&blame->backlog.counts);
    shape_counts_free(&blame->held);
    array_free(&blame->shortages);
    free(blame);
}

static void update_backlog(struct backlog *backlog, const struct engine *engine)
{
    size_t answered = engine->head.answered;
    for (; backlog->from < backlog->to && backlog->from < answered; backlog->from++)
        shape_counts_add(&backlog->counts, engine_shape_of(engine, backlog->from), -1);

    // Jobs that have come and been answered since the last update are never counted.
    if (backlog->from == backlog->to) {
        backlog->from = answered;
        backlog->to = answered;
    }

    for (; backlog->to < engine->schedule->submitted; backlog->to++)
        shape_counts_add(&backlog->counts, engine_shape_of(engine, backlog->to), 1);
}

void idle_blame_count_held(struct idle_blame *blame, uint32_t shape, int64_t jobs)
{
    shape_counts_add(&blame->held, shape, jobs);
}

// A job that the head will reject claims nothing.
static void claim_for(struct idle_blame *blame, struct shape_counts *counts, uint8_t cause)
{
    size_t kept = 0;
    for (size_t index = 0; index < counts->shapes.count; index++) {
        uint32_t shape = counts->shapes.items[index];
        size_t jobs = (size_t)counts->jobs[shape];
        if (jobs == 0) {
            counts->is_listed[shape] = false;
            continue;
        }
        counts->shapes.items[kept] = shape;
        kept++;

        if (!scheduler_rejection(blame->engine->shapes.scheduler, shape))
            blame->by_cause[cause] += gpu_demand_claim(blame->demand, shape, jobs);
    }
    counts->shapes.count = kept;
}

static uint8_t main_cause(const struct idle_blame *blame)
{
    uint8_t worst = CAUSE_NO_DEMAND;
    double largest = 0;
    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++) {
        if (blame->by_cause[cause] > largest) {
            worst = (uint8_t)cause;
            largest = blame->by_cause[cause];
        }
    }
    return worst;
}

// Such GPUs are paid for, and no job can have them yet.
static double booting_gpus(const struct engine *engine)
{
    const struct cluster *cluster = engine->config->cluster;
    double gpus = 0;
    for (uint32_t number = 0; engine->scaling.provider && number < cluster->pools.count; number++) {
        const struct pool *pool = &cluster->pools.items[number];
        if (!pool->autoscale.is_on)
            continue;

        double nodes = provider_pool_size(engine->scaling.provider, number).booting;
        gpus += nodes * pool->gpus * WHOLE;
    }
    return gpus;
}

uint8_t idle_blame_update(struct idle_blame *blame)
{
    const struct engine *engine = blame->engine;
    memset(blame->by_cause, 0, sizeof blame->by_cause);
    blame->shortages.count = 0;
    blame->by_cause[CAUSE_BOOT] = booting_gpus(engine);
    if (engine->now.waiting == 0)
        return main_cause(blame);

    gpu_demand_update(blame->demand);
    gpu_demand_list_shortages(blame->demand, &blame->shortages);
    gpu_demand_claim_for_queue(blame->demand, blame->by_cause);

    // While the head may start no job, it is the head that holds back those which fit.
    if (!simulated_head_may_start(&engine->head, engine->now.time)) {
        blame->by_cause[CAUSE_HEAD] = blame->by_cause[CAUSE_QUEUE];
        blame->by_cause[CAUSE_QUEUE] = 0;
    }

    // Jobs that are not in the queue come after those that are.
    update_backlog(&blame->backlog, engine);
    claim_for(blame, &blame->backlog.counts, CAUSE_HEAD);
    claim_for(blame, &blame->held, CAUSE_DEPENDENCY);
    return main_cause(blame);
}

static void accrue_shortage(const struct engine *engine, const struct gpu_shortage *now,
                            int64_t span)
{
    struct schedule *schedule = engine->schedule;
    struct shortage *total = &schedule->usage.shortages[now->shape];

    // The schedule outlives the scheduler.
    if (!total->usable)
        total->usable =
            arena_copy(&schedule->arena, now->usable, engine->config->cluster->pools.count);
    total->gpu_time += now->gpus * (double)span;
}

void idle_blame_accrue(const struct idle_blame *blame, int64_t span)
{
    struct usage *usage = &blame->engine->schedule->usage;
    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++)
        usage->idle[cause] += blame->by_cause[cause] * (double)span;
    for (size_t index = 0; index < blame->shortages.count; index++)
        accrue_shortage(blame->engine, &blame->shortages.items[index], span);
}

void idle_blame_record(const struct idle_blame *blame)
{
    struct history *history = &blame->engine->schedule->history;
    int64_t now = blame->engine->now.time;
    while (history->blames.count > 0 && array_last(&history->blames).time == now)
        history->blames.count--;

    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++) {
        if (blame->by_cause[cause] == 0)
            continue;
        struct blamed_gpus kept = {
            .time = now, .gpus = llround(blame->by_cause[cause]), .cause = (uint8_t)cause};
        array_push(&history->blames, kept);
    }
}

void idle_blame_write(const struct history *history, size_t *next, int64_t time, FILE *file)
{
    const char *separator = "";
    for (; *next < history->blames.count && history->blames.items[*next].time == time; ++*next) {
        const struct blamed_gpus *kept = &history->blames.items[*next];
        fputs(separator, file);
        fputs(CAUSE_NAMES[kept->cause], file);
        fputc(':', file);
        fputs(exact_amount(kept->gpus).text, file);
        separator = " ";
    }
}
