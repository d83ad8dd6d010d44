#include "scheduler/scaling/node_worth.h"

#include <math.h>

#include "scheduler/scaling/demand.h"

// So many classes of other waiting jobs count towards a node's worth.
enum { MAX_CLASSES_WEIGHED = 32 };

// Of nodes that have the same price, or none, the smaller is the cheaper.
#define PRICE_OF_A_GPU 1e-6
#define PRICE_OF_A_CPU 1e-9

void node_worth_init(struct node_worth *worth, const struct nominations *nominations,
                     struct arena *arena)
{
    *worth = (struct node_worth){.nominations = nominations};
    worth->devices = arena_zeroed(arena, NODE_ALLOC_MAX_ENTRIES, sizeof *worth->devices);

    size_t pools = nominations->autoscaler->cluster->pools.count;
    worth->trial_by_pool = arena_zeroed(arena, pools, sizeof *worth->trial_by_pool);
    for (size_t pool = 0; pool < pools; pool++)
        worth->trial_by_pool[pool] =
            avail_clone(&nominations->room_left.empty_by_pool[pool], arena);
}

void node_worth_free(struct node_worth *worth)
{
    array_free(&worth->known_tasks);
}

void node_worth_forget_tasks(struct node_worth *worth)
{
    worth->known_tasks.count = 0;
}

struct node_avail *node_worth_empty_node(const struct node_worth *worth, uint32_t node)
{
    const struct nodes *nodes = &worth->nominations->room_left;
    uint32_t pool = nodes->avail[node].pool;
    struct node_avail *trial = &worth->trial_by_pool[pool];
    avail_copy(trial, &nodes->empty_by_pool[pool]);
    trial->node = node;
    return trial;
}

static double price_of(const struct pool *pool)
{
    return pool_hourly_price(pool) + pool->gpus * PRICE_OF_A_GPU +
           in_wholes(pool->cpus) * PRICE_OF_A_CPU;
}

static double least_price_of_task(const struct node_worth *worth, const struct shape *part)
{
    const struct autoscaler *autoscaler = worth->nominations->autoscaler;
    struct node_constraints storage;
    struct shape anywhere = shape_on_any_node(part, &storage);

    double least = INFINITY;
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        const struct pool *pool = autoscaler->pools.items[index].spec;
        const struct node_avail *empty = &worth->nominations->room_left.empty_by_pool[pool->number];
        int64_t slots = avail_slots(empty, &anywhere);
        if (slots > 0)
            least = fmin(least, price_of(pool) / (double)slots);
    }
    return least;
}

static double worth_of_task(struct node_worth *worth, const struct shape *part)
{
    for (size_t index = 0; index < worth->known_tasks.count; index++) {
        if (worth->known_tasks.items[index].part == part)
            return worth->known_tasks.items[index].worth;
    }

    struct task_worth task = {.part = part, .worth = least_price_of_task(worth, part)};
    array_push(&worth->known_tasks, task);
    return task.worth;
}

// Puts up to so many tasks on the node, and returns their worth.
static double fill(struct node_worth *worth, struct node_avail *trial, const struct shape *part,
                   int64_t tasks)
{
    tasks = min_i64(tasks, avail_slots(trial, part));
    if (tasks <= 0)
        return 0;

    struct node_alloc alloc;
    node_alloc_fill(&alloc, part, tasks, trial, trial, worth->devices);
    avail_take(trial, &alloc);
    return (double)tasks * worth_of_task(worth, part);
}

static double fill_with_jobs(struct node_worth *worth, struct node_avail *trial,
                             const struct shape *shape, int64_t jobs)
{
    int64_t min_slots = shape->max_nodes == 1 ? shape->tasks : 1;
    double sum = 0;
    for (; jobs > 0 && avail_slots(trial, shape) >= min_slots; jobs--)
        sum += fill(worth, trial, shape, shape->tasks);
    return sum;
}

static double fill_with_other_jobs(struct node_worth *worth, struct node_avail *trial,
                                   uint32_t ticket)
{
    const struct nominations *nominations = worth->nominations;
    const struct scheduler *scheduler = nominations->autoscaler->scheduler;
    uint32_t own_class = scheduler->queue.entries.items[ticket].job_class;

    const struct shape *own = queue_shape_of(&scheduler->queue, ticket);
    double sum =
        fill_with_jobs(worth, trial, own, nominations->by_class.items[own_class].count - 1);

    size_t count =
        (size_t)min_i64((int64_t)nominations->classes_to_nominate.count, MAX_CLASSES_WEIGHED);
    for (size_t index = 0; index < count; index++) {
        uint32_t number = nominations->classes_to_nominate.items[index];
        const struct jobs_to_nominate *jobs = &nominations->by_class.items[number];
        struct shape *shape = queue_shape_of(&scheduler->queue, jobs->first);
        if (number != own_class &&
            demand_may_start(scheduler, shape, shape, nominations->autoscaler->now))
            sum += fill_with_jobs(worth, trial, shape, jobs->count);
    }
    return sum;
}

double node_worth_for_price(struct node_worth *worth, uint32_t node, struct lacking_tasks lacking)
{
    struct node_avail *trial = node_worth_empty_node(worth, node);
    double sum = 0;
    for (const struct shape *group = lacking.part; group; group = group->next_group)
        sum += fill(worth, trial, group, lacking.by_group[group->part - lacking.part->part]);
    if (sum == 0)
        return 0;

    sum += fill_with_other_jobs(worth, trial, lacking.ticket);
    return sum / price_of(cluster_pool_of(worth->nominations->autoscaler->cluster, node));
}
