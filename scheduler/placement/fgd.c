// Fragmentation gradient descent, from Weng et al., "Beware of Fragmentation" (USENIX ATC 2023).
// A node's waste is the part of its free GPUs that the next task could not use, on average.
#include <math.h>

#include "scheduler/placement/by_waste.h"
#include "scheduler/placement/placement_rule.h"

// The commonest tasks that together make up this part of all tasks stand for them.
#define COVERED_PART 0.95

enum { MAX_TYPICAL_TASKS = 256 };

struct fgd_parameters {
    const struct typical_task *tasks; // their weights add up to 1
    size_t count;
};

static void keep_only_cpus_and_gpus(struct shape *task)
{
    task->memory = 0;
    task->gpu_memory = 0;
    task->resources = NULL;
}

static const void *fit(const job_mix *mix, const struct cluster *cluster, struct arena *arena)
{
    (void)cluster;
    typical_task_list tasks = typical_tasks_of(mix, keep_only_cpus_and_gpus);
    double total_weight = 0;
    for (size_t index = 0; index < tasks.count; index++)
        total_weight += tasks.items[index].weight;

    size_t count = 0;
    double kept_weight = 0;
    while (count < tasks.count && count < MAX_TYPICAL_TASKS &&
           kept_weight < COVERED_PART * total_weight) {
        kept_weight += tasks.items[count].weight;
        count++;
    }
    for (size_t index = 0; index < count; index++)
        tasks.items[index].weight /= kept_weight;

    struct fgd_parameters *parameters = arena_zeroed(arena, 1, sizeof *parameters);
    parameters->count = count;
    if (count > 0)
        parameters->tasks = arena_copy(arena, tasks.items, count * sizeof *tasks.items);
    array_free(&tasks);
    return parameters;
}

// What is free on the devices that could take the task; nothing if the node has no slot for it.
static int64_t gpus_usable_by(const struct node_avail *avail, const struct shape *task)
{
    if (task->gpus == 0 || avail_slots(avail, task) <= 0)
        return 0;

    int32_t amount = shape_gpu_per_device(task);
    int64_t usable = 0;
    for (int32_t device = 0; device < avail->device_count; device++) {
        if (avail->device_free[device] < amount)
            continue;
        if (avail->is_plain || avail_device_suits(avail, task, device))
            usable += avail->device_free[device];
    }
    return usable;
}

static double waste(const void *fitted, const struct node_avail *avail)
{
    const struct fgd_parameters *parameters = fitted;
    int64_t free = avail_free_gpus(avail);
    if (free <= 0)
        return 0;

    double mean = 0;
    for (size_t index = 0; index < parameters->count; index++) {
        const struct typical_task *typical = &parameters->tasks[index];
        mean += typical->weight * (double)(free - gpus_usable_by(avail, &typical->task));
    }
    return mean;
}

// The paper's simulator rounds its score down to a whole percent, and packs better for it.
static int64_t rank(double added_waste)
{
    return -(int64_t)floor(100 / (1 + exp(added_waste / WHOLE)));
}

const struct waste_model FGD_MODEL = {.fit = fit, .waste = waste, .rank = rank};

static void *create(const struct nodes *nodes)
{
    return by_waste_create(nodes, &FGD_MODEL);
}

const struct placement_rule PLACEMENT_FGD = {
    .offer = by_waste_offer,
    .create = create,
    .destroy = by_waste_destroy,
    .learn = by_waste_learn,
    .prefers_fixed_pools = true,
};
