#include "scheduler/core/eligible_pools.h"

#include <string.h>

#include "base/util/memory.h"

static int64_t slots_on_empty_node(const struct scheduler *scheduler, const struct shape *shape,
                                   size_t pool)
{
    if (scheduler->catalog.cluster->pools.items[pool].nodes == 0)
        return 0;
    return min_i64(avail_slots(&scheduler->empty_rooms[pool], shape), shape->tasks);
}

// Whether a node has, in sum, what all the groups of bundles ask for.
static bool holds_all_bundles(const struct node_avail *empty, const struct shape *shape)
{
    wide_int cpus = 0;
    wide_int memory = 0;
    wide_int gpus = 0;
    for (const struct shape *group = shape; group; group = group->next) {
        if (avail_slots(empty, group) < group->tasks)
            return false;
        cpus += (wide_int)group->tasks * group->cpus;
        memory += (wide_int)group->tasks * group->memory;
        gpus += (wide_int)group->tasks * group->gpus;
    }
    return cpus <= empty->cpus && memory <= empty->memory && gpus <= avail_free_gpus(empty);
}

static void mark_pools_of_part(const struct scheduler *scheduler, const struct shape *shape,
                               const struct shape *part, bool *is_eligible)
{
    struct shape anywhere = shape_afresh(part);
    struct constraints constraints;
    if (part->constraints) {
        constraints = *part->constraints;
        constraints.suits_node = NULL;
        anywhere.constraints = &constraints;
    }

    size_t pools = scheduler->catalog.cluster->pools.count;
    int64_t most_slots = 0;
    for (size_t pool = 0; pool < pools; pool++)
        most_slots = max_i64(most_slots, slots_on_empty_node(scheduler, &anywhere, pool));

    // With a bound on its nodes, each must hold what the others cannot, even at their largest.
    int64_t slots_needed = 1;
    if (part->max_nodes)
        slots_needed = max_i64(part->tasks - (part->max_nodes - 1) * most_slots, 1);

    bool takes_one_node = shape->is_bundled && shape->strategy == STRATEGY_STRICT_PACK;
    for (size_t pool = 0; pool < pools; pool++) {
        if (takes_one_node && !holds_all_bundles(&scheduler->empty_rooms[pool], shape))
            continue;
        is_eligible[pool] |= slots_on_empty_node(scheduler, &anywhere, pool) >= slots_needed;
    }
}

void shape_find_eligible_pools(const struct scheduler *scheduler, const struct shape *shape,
                               bool *is_eligible)
{
    memset(is_eligible, 0, scheduler->catalog.cluster->pools.count * sizeof *is_eligible);
    for (const struct shape *part = shape; part; part = part->next)
        mark_pools_of_part(scheduler, shape, part, is_eligible);
}

// The kinds of a node's devices that are of the right model, and have enough memory.
static uint8_t kinds_with_room(const struct node_avail *empty, const struct shape *part)
{
    uint8_t kinds = 0;
    for (int32_t device = 0; device < empty->gpu_count; device++)
        if (avail_pieces(empty, part, device) > 0)
            kinds |= (uint8_t)(1U << (empty->kind_of ? empty->kind_of[device] : 0));
    return kinds;
}

const uint8_t *shape_usable_gpus(struct scheduler *scheduler, struct shape *shape)
{
    if (shape->memo.usable_gpus)
        return shape->memo.usable_gpus;

    size_t pools = scheduler->catalog.cluster->pools.count;
    uint8_t *usable = memory_zeroed(pools, sizeof *usable);
    bool *is_eligible = memory_zeroed(pools, sizeof *is_eligible);
    for (const struct shape *part = shape; part; part = part->next) {
        if (!part->gpus)
            continue;
        memset(is_eligible, 0, pools * sizeof *is_eligible);
        mark_pools_of_part(scheduler, shape, part, is_eligible);
        for (size_t pool = 0; pool < pools; pool++)
            if (is_eligible[pool])
                usable[pool] |= kinds_with_room(&scheduler->empty_rooms[pool], part);
    }

    shape->memo.usable_gpus = intern_copy(&scheduler->catalog.lists, usable, pools);
    free(is_eligible);
    free(usable);
    return shape->memo.usable_gpus;
}
