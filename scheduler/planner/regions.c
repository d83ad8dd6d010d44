#include "scheduler/planner/regions.h"

#include "base/util/memory.h"

void regions_init(struct regions *regions, const struct nodes *nodes)
{
    *regions = (struct regions){.nodes = nodes, .pool_count = nodes->catalog->cluster->pools.count};
    regions->of_pool = memory_zeroed(regions->pool_count, sizeof *regions->of_pool);
    regions_separate(regions);
}

void regions_free(struct regions *regions)
{
    free(regions->of_pool);
    array_free(&regions->pool_of_class);
}

void regions_separate(struct regions *regions)
{
    for (uint32_t pool = 0; pool < regions->pool_count; pool++)
        regions->of_pool[pool] = pool;
    regions->pool_of_class.count = 0;
}

// Whether some part of the job could have a slot in the pool.
static bool could_use_pool(const struct regions *regions, const struct shape *shape, uint32_t pool)
{
    for (const struct shape *part = shape; part; part = shape_next_part(part)) {
        struct node_constraints storage;
        struct shape anywhere = shape_on_any_node(part, &storage);
        if (avail_slots(&regions->nodes->empty_by_pool[pool], &anywhere) > 0)
            return true;
    }
    return false;
}

static void join(struct regions *regions, uint32_t kept, uint32_t joining)
{
    for (size_t pool = 0; pool < regions->pool_count; pool++) {
        if (regions->of_pool[pool] == joining)
            regions->of_pool[pool] = kept;
    }
}

bool regions_add(struct regions *regions, const struct shape *shape)
{
    uint32_t first = NO_INDEX;
    bool has_joined = false;
    for (uint32_t pool = 0; pool < regions->pool_count; pool++) {
        if (!could_use_pool(regions, shape->job_class->smallest, pool))
            continue;

        if (first == NO_INDEX)
            first = pool;
        if (regions->of_pool[pool] != regions->of_pool[first]) {
            join(regions, regions->of_pool[first], regions->of_pool[pool]);
            has_joined = true;
        }
    }
    INVARIANT(first != NO_INDEX);

    while (regions->pool_of_class.count <= shape->job_class->number)
        array_push(&regions->pool_of_class, NO_INDEX);
    regions->pool_of_class.items[shape->job_class->number] = first;
    return has_joined;
}
