#include "scheduler/pool_shortage.h"

#include <math.h>

#include "base/util/memory.h"
#include "scheduler/core/state.h"
#include "scheduler/nodes/eligible_pools.h"
#include "scheduler/query.h"

enum { MAX_CLASSES_ASKED = 6 };

// A class that is looked at, and the waiting jobs that it stands for.
struct asked_class {
    struct shape *shape;
    double jobs;
    enum cause cause;
};

struct survey {
    struct scheduler *scheduler;
    size_t pool_count;

    // The first job's class is asked too, and rounding may let one more in.
    struct asked_class asked[MAX_CLASSES_ASKED + 2];
    size_t count;

    // By pool.
    bool *is_short;  // some job that was asked lacks room there
    bool *is_chosen; // scratch space
};

static void ask(struct survey *survey, struct shape *shape, double jobs)
{
    enum cause cause = query_cause(survey->scheduler, shape->number);
    survey->asked[survey->count] = (struct asked_class){shape, .jobs = jobs, .cause = cause};
    survey->count++;
}

// The classes that have waiting jobs are the active ones, and then the held ones.
static const struct class_queue *waiting_class(const struct queue *queue, size_t index)
{
    if (index < queue->active.count)
        return &queue->classes.items[queue->active.items[index].number];
    return &queue->classes.items[queue->held.items[index - queue->active.count].number];
}

// Of many classes, it asks those of a few jobs that are evenly spaced through all the classes.
static void ask_classes(struct survey *survey, double phase)
{
    const struct queue *queue = &survey->scheduler->queue;
    size_t class_count = queue->active.count + queue->held.count;
    if (class_count <= MAX_CLASSES_ASKED) {
        for (size_t index = 0; index < class_count; index++)
            ask(survey, waiting_class(queue, index)->shape, waiting_class(queue, index)->job_count);
        return;
    }

    size_t all_jobs = 0;
    for (size_t index = 0; index < class_count; index++)
        all_jobs += waiting_class(queue, index)->job_count;

    double spacing = (double)all_jobs / MAX_CLASSES_ASKED;
    double jobs_until_next = phase * spacing;
    for (size_t index = 0; index < class_count; index++) {
        jobs_until_next -= waiting_class(queue, index)->job_count;
        if (jobs_until_next >= 0)
            continue;

        double jobs = ceil(-jobs_until_next / spacing) * spacing;
        ask(survey, waiting_class(queue, index)->shape, jobs);
        jobs_until_next += jobs;
    }
}

// A job that names its nodes would gain nothing by a larger pool.
static bool lacks_room(const struct asked_class *asked)
{
    return asked->cause >= CAUSE_DOWN && asked->cause < CAUSE_QUEUE &&
           !shape_names_hosts(asked->shape);
}

static void choose_eligible_pools(struct survey *survey, const struct shape *shape)
{
    shape_find_eligible_pools(&survey->scheduler->nodes, shape, survey->is_chosen);
}

static double size_for(const struct pool *pool, const struct shape *shape)
{
    if (shape->gpus > 0)
        return (double)pool->nodes * pool->gpus;
    return (double)pool->nodes * (double)pool->cpus;
}

// Divides the amount among the chosen pools. Returns false if none has anything for this shape.
static bool add_to_chosen(const struct survey *survey, const struct shape *shape, double amount,
                          double *by_pool)
{
    const struct pool *pools = survey->scheduler->catalog.cluster->pools.items;
    double total = 0;
    for (size_t pool = 0; pool < survey->pool_count; pool++)
        if (survey->is_chosen[pool])
            total += size_for(&pools[pool], shape);
    if (total == 0)
        return false;

    for (size_t pool = 0; pool < survey->pool_count; pool++)
        if (survey->is_chosen[pool])
            by_pool[pool] += amount * size_for(&pools[pool], shape) / total;
    return true;
}

static void add_jobs_without_room(struct survey *survey, double weight, double *by_pool)
{
    for (size_t index = 0; index < survey->count; index++) {
        const struct asked_class *asked = &survey->asked[index];
        if (!lacks_room(asked))
            continue;

        choose_eligible_pools(survey, asked->shape);
        add_to_chosen(survey, asked->shape, asked->jobs * weight, by_pool);
        for (size_t pool = 0; pool < survey->pool_count; pool++)
            survey->is_short[pool] |= survey->is_chosen[pool];
    }
}

// Such a job is kept from room that is saved for another in its own pools. If nobody lacks room
// there, it is the first job that blocks the queue.
static void add_jobs_awaiting_turn(struct survey *survey, double weight, double *by_pool)
{
    const struct asked_class *first = &survey->asked[0];
    for (size_t index = 0; index < survey->count; index++) {
        const struct asked_class *asked = &survey->asked[index];
        if (asked->cause != CAUSE_QUEUE)
            continue;

        choose_eligible_pools(survey, asked->shape);
        for (size_t pool = 0; pool < survey->pool_count; pool++)
            survey->is_chosen[pool] &= survey->is_short[pool];

        double amount = asked->jobs * weight;
        if (add_to_chosen(survey, asked->shape, amount, by_pool) || !lacks_room(first))
            continue;
        choose_eligible_pools(survey, first->shape);
        add_to_chosen(survey, first->shape, amount, by_pool);
    }
}

void pool_shortage_add(struct scheduler *scheduler, double weight, double phase, double *by_pool)
{
    own_finish_sorting(scheduler);
    struct waiting_job first = query_first(scheduler);
    if (first.ticket == NO_INDEX)
        return;

    size_t pool_count = scheduler->catalog.cluster->pools.count;
    bool *flags = memory_zeroed(2 * pool_count, sizeof *flags);
    struct survey survey = {
        .scheduler = scheduler,
        .pool_count = pool_count,
        .is_short = flags,
        .is_chosen = flags + pool_count,
    };

    // The first job is asked only for its cause. It is counted with its class.
    ask(&survey, queue_shape_of(&scheduler->queue, first.ticket), 0);
    ask_classes(&survey, phase);

    add_jobs_without_room(&survey, weight, by_pool);
    add_jobs_awaiting_turn(&survey, weight, by_pool);
    free(flags);
}
