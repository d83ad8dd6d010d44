// A node's waste is the part of its free GPUs that is likely to stay free once later jobs have
// filled it. It has three parts:
// - holes: fractions of a device that no task fits;
// - stranded GPUs, which lack the CPUs or the memory to go with them;
// - ungrouped GPUs, which are idle but too few for a task that wants several.
// A free GPU in a pool that many tasks depend on counts against these.
// docs/simulate/gpus.md gives the rule, and what its constants rest on.
#include <math.h>

#include "scheduler/placement/by_waste.h"
#include "scheduler/placement/placement_rule.h"

// Each time that a fraction is offered to a hole, this is the chance that it gets no more offers.
#define LAST_OFFER_CHANCE 0.02

// Both estimates take a node to be filled with one kind of task alone. That overstates the waste,
// since this very rule will mix the kinds.
#define STRANDED_WEIGHT 0.5
#define UNGROUPED_WEIGHT 0.05

// What a free GPU is worth for each unit of pressure on its pool.
#define PRESSURE_WEIGHT 0.1

enum {
    STEPS = 1000,         // into which a device is divided
    STEP = WHOLE / STEPS, // in ten-thousandths
    MAX_TYPICAL_TASKS = 64,
    SIGNIFICANT_BITS = 4, // tasks whose CPUs and memory agree in so many bits count as alike
};

struct least_waste_parameters {
    double final_hole[STEPS + 1]; // by the steps that are free on a device now: what will be left
    const struct typical_task *tasks; // weighted by the GPUs that they ask for
    size_t count;
    double *pressure; // by pool
};

static int64_t keep_significant_bits(int64_t amount)
{
    int bits = 64 - __builtin_clzll((uint64_t)amount | 1);
    int dropped = (int)max_i64(bits - SIGNIFICANT_BITS, 0);
    return amount >> dropped << dropped;
}

static void round_off(struct shape *task)
{
    task->cpus = keep_significant_bits(task->cpus);
    task->memory = keep_significant_bits(task->memory);
}

// What will be left of a hole of `free` steps, given the answers for all smaller holes.
//
// Fractions are offered as often as they occur. The hole takes one only if that leaves less than it
// expects to be left with anyway. The expectation in turn depends on which it takes, so the two are
// iterated until the expectation falls no further.
static double expected_final_hole(const double *final_hole, const double *offers_by_size,
                                  double no_offer_weight, int free)
{
    double expected = free * STEP;
    while (true) {
        double sum = no_offer_weight * free * STEP;
        double weight = no_offer_weight;
        for (int size = 1; size <= free; size++) {
            if (offers_by_size[size] > 0 && final_hole[free - size] < expected) {
                sum += offers_by_size[size] * final_hole[free - size];
                weight += offers_by_size[size];
            }
        }

        // The product is tested first, because the weight may be 0.
        bool falls = sum < expected * weight && sum / weight < expected;
        if (!falls)
            return expected;
        expected = sum / weight;
    }
}

static void fit_holes(struct least_waste_parameters *parameters, const typical_task_list *tasks)
{
    double offers_by_size[STEPS + 1] = {0};
    double all_offers = 0;
    for (size_t index = 0; index < tasks->count; index++) {
        const struct typical_task *typical = &tasks->items[index];
        double offers = typical->weight * ceil(in_wholes(typical->task.gpus));
        int64_t size = max_i64(shape_gpu_per_device(&typical->task) / STEP, 1);
        offers_by_size[size] += offers;
        all_offers += offers;
    }

    double *final_hole = parameters->final_hole;
    double no_offer_weight = LAST_OFFER_CHANCE * (all_offers - offers_by_size[STEPS]);
    for (int free = 1; free < STEPS; free++)
        final_hole[free] = expected_final_hole(final_hole, offers_by_size, no_offer_weight, free);

    // An idle device has no choice: it goes to whichever task comes.
    for (int size = 1; size <= STEPS; size++)
        final_hole[STEPS] += ratio(offers_by_size[size], all_offers) * final_hole[STEPS - size];
}

// A pool's pressure is the demand for each of its GPUs, if every task spread evenly over the GPUs
// that suit it. It is 1 everywhere unless some tasks suit only some pools.
static void fit_pressure(struct least_waste_parameters *parameters, const typical_task_list *tasks,
                         const struct cluster *cluster)
{
    double all_gpus = (double)cluster_capacity(cluster).bookable;
    for (size_t index = 0; index < tasks->count; index++) {
        const struct typical_task *typical = &tasks->items[index];

        double suitable_gpus = 0;
        for (size_t number = 0; number < cluster->pools.count; number++) {
            const struct pool *pool = &cluster->pools.items[number];
            if (typical->task.suits_pool[number])
                suitable_gpus += (double)(pool->nodes * pool_bookable(pool));
        }

        for (size_t number = 0; number < cluster->pools.count; number++) {
            if (typical->task.suits_pool[number])
                parameters->pressure[number] += typical->weight * ratio(all_gpus, suitable_gpus);
        }
    }
}

// Makes each weight the task's part of all the GPUs that are asked for.
static void weigh_by_gpus(typical_task_list *tasks)
{
    double total = 0;
    for (size_t index = 0; index < tasks->count; index++) {
        tasks->items[index].weight *= (double)tasks->items[index].task.gpus;
        total += tasks->items[index].weight;
    }

    for (size_t index = 0; index < tasks->count; index++)
        tasks->items[index].weight = ratio(tasks->items[index].weight, total);
    typical_tasks_sort(tasks);
}

static const void *fit(const job_mix *mix, const struct cluster *cluster, struct arena *arena)
{
    struct least_waste_parameters *parameters = arena_zeroed(arena, 1, sizeof *parameters);
    parameters->pressure = arena_zeroed(arena, cluster->pools.count, sizeof *parameters->pressure);

    typical_task_list tasks = typical_tasks_of(mix, round_off);
    fit_holes(parameters, &tasks);
    weigh_by_gpus(&tasks);
    fit_pressure(parameters, &tasks, cluster);

    size_t count = 0;
    while (count < tasks.count && count < MAX_TYPICAL_TASKS && tasks.items[count].weight > 0)
        count++;
    parameters->count = count;
    if (count > 0)
        parameters->tasks = arena_copy(arena, tasks.items, count * sizeof *tasks.items);

    array_free(&tasks);
    return parameters;
}

// The GPUs that the node's CPUs and memory would serve, in tasks like this one. Parts of a task
// count, so that the rule sees a shortage coming.
static double servable_gpus(const struct node_avail *avail, const struct shape *task)
{
    double tasks = INFINITY;
    if (task->cpus)
        tasks = (double)avail->cpus / (double)task->cpus;
    if (task->memory)
        tasks = fmin(tasks, (double)avail->memory / (double)task->memory);
    return tasks * (double)task->gpus;
}

static double gpus_in_holes(const struct least_waste_parameters *parameters,
                            const struct node_avail *avail)
{
    // An oversubscribed device can have more than one whole free.
    double holes = 0;
    for (int32_t device = 0; device < avail->device_count; device++) {
        int32_t wholes = avail->device_free[device] / WHOLE;
        int64_t steps = avail->device_free[device] % WHOLE / STEP;
        holes += wholes * parameters->final_hole[STEPS] + parameters->final_hole[steps];
    }
    return holes;
}

static double waste(const void *fitted, const struct node_avail *avail)
{
    const struct least_waste_parameters *parameters = fitted;
    double free = (double)avail_free_gpus(avail);
    double holes = gpus_in_holes(parameters, avail);
    if (free <= 0)
        return holes;

    double stranded = 0;
    double stranded_weight = 0;
    double ungrouped = 0;
    for (size_t index = 0; index < parameters->count; index++) {
        const struct typical_task *typical = &parameters->tasks[index];
        const struct shape *task = &typical->task;
        if (!task->suits_pool[avail->pool])
            continue;

        if (task->gpus > WHOLE) {
            int64_t grouped = avail_slots(avail, task) * task->gpus;
            ungrouped += typical->weight * (double)(avail_whole_gpus(avail) * WHOLE - grouped);
        } else {
            stranded += typical->weight * fmax(free - holes - servable_gpus(avail, task), 0);
            stranded_weight += typical->weight;
        }
    }

    return holes + STRANDED_WEIGHT * ratio(stranded, stranded_weight) +
           UNGROUPED_WEIGHT * ungrouped -
           PRESSURE_WEIGHT * parameters->pressure[avail->pool] * free;
}

static int64_t rank(double added_waste)
{
    return llround(added_waste);
}

static void *create(const struct nodes *nodes)
{
    static const struct waste_model MODEL = {.fit = fit, .waste = waste, .rank = rank};
    return by_waste_create(nodes, &MODEL);
}

const struct placement_rule PLACEMENT_LEAST_WASTE = {
    .offer = by_waste_offer,
    .create = create,
    .destroy = by_waste_destroy,
    .learn = by_waste_learn,
    .prefers_fixed_pools = true,
};
