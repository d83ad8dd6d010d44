#include "scheduler/placement/task_mix.h"

#include "base/util/sort.h"

BEGIN_COMPARED_AS_BYTES

// Equal lists have one address, so addresses tell them apart.
struct task_key {
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    int64_t gpu_memory;
    const int64_t *resources;
    const uint8_t *suits_pool;
};

END_COMPARED_AS_BYTES

static int by_weight(const void *left, const void *right)
{
    const struct typical_task *a = left;
    const struct typical_task *b = right;
    if (a->weight > b->weight)
        return -1;
    if (a->weight < b->weight)
        return 1;
    return compare_i64(a->task.number, b->task.number);
}

void typical_tasks_sort(typical_task_list *tasks)
{
    array_sort(tasks, by_weight);
}

static struct shape one_task_of(const struct shape *shape)
{
    struct shape task = shape_copy_part(shape);
    task.tasks = 1;
    task.min_nodes = 0;
    task.max_nodes = 0;
    task.max_per_node = COUNT_MAX;
    return task;
}

typical_task_list typical_tasks_of(const job_mix *mix, void (*simplify)(struct shape *task))
{
    typical_task_list tasks = {0};
    struct intern seen = {0};
    for (size_t index = 0; index < mix->count; index++) {
        const struct shape_count *counted = &mix->items[index];
        struct shape task = one_task_of(counted->shape);
        simplify(&task);

        // A task is numbered in the order in which it was first seen.
        struct task_key key = {.cpus = task.cpus,
                               .memory = task.memory,
                               .gpus = task.gpus,
                               .gpu_memory = task.gpu_memory,
                               .resources = task.resources,
                               .suits_pool = task.suits_pool};
        task.number = intern_add(&seen, &key, sizeof key);
        if (task.number >= tasks.count)
            array_push(&tasks, (struct typical_task){.task = task});
        tasks.items[task.number].weight += (double)counted->jobs * (double)counted->shape->tasks;
    }

    intern_free(&seen);
    typical_tasks_sort(&tasks);
    return tasks;
}
