#include "scheduler/eligible_pools.h"

#include <string.h>

static int64_t slots_on_empty_node(const struct scheduler *scheduler, const struct shape *shape,
                                   size_t pool)
{
    if (scheduler->catalogue.cluster->pools.items[pool].nodes == 0)
        return 0;
    return least(room_slots(&scheduler->empty_rooms[pool], shape), shape->tasks);
}

static void mark_pools_of_part(const struct scheduler *scheduler, const struct shape *part,
                               bool *is_eligible)
{
    struct shape anywhere = shape_afresh(part);
    struct intricacy intricacy;
    if (part->intricacy) {
        intricacy = *part->intricacy;
        intricacy.suits_node = NULL;
        anywhere.intricacy = &intricacy;
    }

    size_t pools = scheduler->catalogue.cluster->pools.count;
    int64_t most_slots = 0;
    for (size_t pool = 0; pool < pools; pool++)
        most_slots = most(most_slots, slots_on_empty_node(scheduler, &anywhere, pool));

    // With a bound on its nodes, each must hold what the others cannot, even at their largest.
    int64_t slots_needed = 1;
    if (part->most_nodes)
        slots_needed = most(part->tasks - (part->most_nodes - 1) * most_slots, 1);

    for (size_t pool = 0; pool < pools; pool++)
        is_eligible[pool] |= slots_on_empty_node(scheduler, &anywhere, pool) >= slots_needed;
}

void shape_find_eligible_pools(const struct scheduler *scheduler, const struct shape *shape,
                               bool *is_eligible)
{
    memset(is_eligible, 0, scheduler->catalogue.cluster->pools.count * sizeof *is_eligible);
    for (const struct shape *part = shape; part; part = part->next)
        mark_pools_of_part(scheduler, part, is_eligible);
}
