#include "scheduler/placement/scorer.h"

// The task's `number` is its place in order of first appearance.
static int commonest_first(const void *left, const void *right)
{
    const struct typical *a = left;
    const struct typical *b = right;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : compare_i64(a->task.number, b->task.number);
}

void typicals_sort(typical_array *typicals)
{
    if (typicals->count > 0)
        qsort(typicals->items, typicals->count, sizeof *typicals->items, commonest_first);
}

typical_array typicals_of(const kind_array *kinds, void (*simplify)(struct shape *task))
{
    typical_array typicals = {0};
    struct intern seen = {0};
    for (size_t index = 0; index < kinds->count; index++) {
        const struct kind *kind = &kinds->items[index];
        struct shape task = shape_afresh(kind->shape);
        task.tasks = 1;
        task.nodes = task.max_nodes = 0;
        task.max_per_node = COUNT_MAX;
        simplify(&task);
        // Equal lists are one list, so their addresses tell them apart.
        const int64_t key[] = {task.cpus,
                               task.memory,
                               task.gpus,
                               task.gpu_memory,
                               (intptr_t)task.resources,
                               (intptr_t)task.suits_pool};
        task.number = intern_add(&seen, key, sizeof key);
        if (task.number >= typicals.count)
            array_push(&typicals, (struct typical){task, 0});
        typicals.items[task.number].weight += (double)kind->jobs * (double)kind->shape->tasks;
    }
    intern_free(&seen);
    typicals_sort(&typicals);
    return typicals;
}
