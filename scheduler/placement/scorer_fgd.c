// Fragmentation gradient descent, from Weng et al., "Beware of Fragmentation" (USENIX ATC 2023).
// A node's waste is the part of its free GPUs that the next job could not use, on average.
#include "scheduler/placement/scorer.h"

#include <math.h>

#include "scheduler/rules.h"

// The commonest tasks that together are this part of all stand for them.
#define COVERED 0.95

enum { MAX_TYPICALS = 256 };

struct lesson {
    const struct typical *typicals;
    size_t count;
};

static void keep_cpus_and_gpus(struct shape *task)
{
    task->memory = task->gpu_memory = 0;
    task->resources = NULL;
}

static const void *learn(const kind_array *kinds, const struct catalog *catalog,
                         struct arena *arena)
{
    (void)catalog;
    typical_array typicals = typicals_of(kinds, keep_cpus_and_gpus);
    double all = 0;
    for (size_t index = 0; index < typicals.count; index++)
        all += typicals.items[index].weight;
    struct lesson lesson = {0};
    double kept = 0;
    while (kept < COVERED * all && lesson.count < MAX_TYPICALS)
        kept += typicals.items[lesson.count++].weight;
    for (size_t index = 0; index < lesson.count; index++)
        typicals.items[index].weight /= kept;
    lesson.typicals = lesson.count
                          ? arena_copy(arena, typicals.items, lesson.count * sizeof *typicals.items)
                          : NULL;
    array_free(&typicals);
    return arena_copy(arena, &lesson, sizeof lesson);
}

static double waste(const void *learnt, const struct node_avail *room)
{
    const struct lesson *lesson = learnt;
    int64_t free = avail_free_gpus(room);
    double sum = 0;
    for (size_t index = 0; free > 0 && index < lesson->count; index++) {
        const struct shape *task = &lesson->typicals[index].task;
        int64_t useless = free;
        if (task->gpus && avail_slots(room, task) > 0) {
            int32_t piece = shape_piece(task);
            for (int32_t device = 0; device < room->gpu_count; device++)
                useless -= room->shares[device] >= piece &&
                                   (room->is_plain || avail_device_suits(room, task, device))
                               ? room->shares[device]
                               : 0;
        }
        sum += lesson->typicals[index].weight * (double)useless;
    }
    return sum;
}

// The paper's simulator rounds its score down to a whole percent, and packs better for it.
static int64_t rank(double added)
{
    return -(int64_t)floor(100 / (1 + exp(added / WHOLE)));
}

const struct scorer FGD = {learn, waste, rank};
