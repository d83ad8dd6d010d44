#include "scheduler/queue/job_class.h"

#include <math.h>

void job_classes_enrol(struct job_classes *job_classes, struct shape *shape,
                       const struct node_avail *empty_rooms, size_t pools, struct arena *arena)
{
    const struct shape_attrs *attrs = &shape->attrs;
    bool stands_alone =
        shape->next || shape->strategy || shape->rejection || attrs->max_running != INT64_MAX;
    // The lists are interned, so their addresses tell them apart.
    const int64_t likeness[] = {stands_alone ? (int64_t)shape->number : -1,
                                shape->tasks,
                                shape->nodes,
                                shape->max_nodes,
                                shape->max_per_node,
                                shape->cpus,
                                shape->gpus,
                                shape->gpu_memory,
                                (intptr_t)shape->resources,
                                (intptr_t)shape->suits_pool,
                                (intptr_t)shape->constraints,
                                attrs->account,
                                attrs->priority,
                                attrs->nice,
                                attrs->total.cpus,
                                attrs->total.gpus,
                                (intptr_t)attrs->partition.pools,
                                attrs->partition.tier,
                                llround(0x1p52 * attrs->partition.factor)};
    job_classes->words.count = 0;
    for (size_t index = 0; index < LENGTH(likeness); index++)
        array_push(&job_classes->words, likeness[index]);
    for (size_t pool = 0; pool < pools && !stands_alone; pool++)
        array_push(&job_classes->words,
                   min_i64(avail_slots(&empty_rooms[pool], shape), shape->tasks));
    uint32_t number = intern_add(&job_classes->likenesses, job_classes->words.items,
                                 job_classes->words.count * sizeof(int64_t));
    if (number == job_classes->kins.count)
        array_push(&job_classes->kins, arena_copy(arena, &(struct job_class){number, shape, shape},
                                                  sizeof(struct job_class)));
    shape->job_class = job_classes->kins.items[number];
    if (shape->memory < shape->job_class->lightest->memory)
        shape->job_class->lightest = shape;
    if (shape->memory > shape->job_class->heaviest->memory)
        shape->job_class->heaviest = shape;
}

void job_classes_free(struct job_classes *job_classes)
{
    intern_free(&job_classes->likenesses);
    array_free(&job_classes->kins);
    array_free(&job_classes->words);
}
