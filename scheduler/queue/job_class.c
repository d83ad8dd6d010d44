#include "scheduler/queue/job_class.h"

#include <math.h>

void kinship_enrol(struct kinship *kinship, struct shape *shape, const struct room *empty_rooms,
                   size_t pools, struct arena *arena)
{
    const struct claimant *claimant = &shape->claimant;
    bool stands_alone =
        shape->next || shape->strategy || shape->rejection || claimant->most_running != INT64_MAX;
    // The lists are interned, so their addresses tell them apart.
    const int64_t likeness[] = {stands_alone ? (int64_t)shape->number : -1,
                                shape->tasks,
                                shape->nodes,
                                shape->most_nodes,
                                shape->max_per_node,
                                shape->cpus,
                                shape->gpus,
                                shape->gpu_memory,
                                (intptr_t)shape->resources,
                                (intptr_t)shape->suits_pool,
                                (intptr_t)shape->intricacy,
                                claimant->account,
                                claimant->priority,
                                claimant->nice,
                                claimant->total.cpus,
                                claimant->total.gpus,
                                (intptr_t)claimant->partition.pools,
                                claimant->partition.tier,
                                llround(0x1p52 * claimant->partition.factor)};
    kinship->words.count = 0;
    for (size_t index = 0; index < LENGTH(likeness); index++)
        array_push(&kinship->words, likeness[index]);
    for (size_t pool = 0; pool < pools && !stands_alone; pool++)
        array_push(&kinship->words, least(room_slots(&empty_rooms[pool], shape), shape->tasks));
    uint32_t number = intern_add(&kinship->likenesses, kinship->words.items,
                                 kinship->words.count * sizeof(int64_t));
    if (number == kinship->kins.count)
        array_push(&kinship->kins,
                   arena_copy(arena, &(struct kin){number, shape, shape}, sizeof(struct kin)));
    shape->kin = kinship->kins.items[number];
    if (shape->memory < shape->kin->lightest->memory)
        shape->kin->lightest = shape;
    if (shape->memory > shape->kin->heaviest->memory)
        shape->kin->heaviest = shape;
}

void kinship_free(struct kinship *kinship)
{
    intern_free(&kinship->likenesses);
    array_free(&kinship->kins);
    array_free(&kinship->words);
}
