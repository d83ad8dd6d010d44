#include "scheduler/limits/whole_nodes.h"

#include "scheduler/nodes/layout_tasks.h"

bool whole_nodes_decide(const struct shape *part, struct tres tres)
{
    const struct layout *layout = shape_layout(part);
    if (tres.kind == TRES_MEMORY)
        return layout->takes_memory || (layout->takes_node && layout->memory_per_cpu > 0);
    return layout->takes_node && (tres.kind == TRES_CPUS || (tres.kind == TRES_GPUS && !tres.name));
}

// The most of its tasks, up to `high`, that an empty node holds.
static int64_t tasks_on_node(const struct shape *part, const struct pool *pool, int64_t high)
{
    if (part->gpus > pool_bookable(pool))
        return 0;
    if (part->gpus > 0 && !shape_layout(part)->gpus_are_per_node)
        high = min_i64(high, pool_bookable(pool) / part->gpus);

    struct node_need room = {.cpus = pool->cpus, .booked_cpus = pool->cpus, .memory = pool->memory};
    return layout_tasks_within(part, pool, room, high);
}

int64_t whole_nodes_each(const struct shape *part, const struct pool *pool, struct tres tres)
{
    if (!part->suits_pool[pool->number] || pool->nodes == 0 || tasks_on_node(part, pool, 1) == 0)
        return -1;

    if (tres.kind == TRES_GPUS)
        return pool_devices(pool) * WHOLE;
    if (tres.kind == TRES_MEMORY)
        return layout_need(shape_layout(part), pool, part->cpus, part->memory, 1).memory;
    return pool->cpus;
}

struct whole_nodes_range whole_nodes_range(const struct shape *part, const struct cluster *cluster,
                                           struct tres tres)
{
    // Nodes may have unlimited memory.
    wide_int least = INT64_MAX / 2;
    int64_t most_per_node = -1;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        int64_t each = whole_nodes_each(part, pool, tres);
        if (each < 0)
            continue;

        int64_t most_tasks = min_i64(part->tasks, part->max_per_node);
        int64_t tasks_each = max_i64(tasks_on_node(part, pool, most_tasks), 1);
        int64_t nodes = max_i64((part->tasks - 1) / tasks_each + 1, part->min_nodes);
        if ((wide_int)nodes * each < least)
            least = (wide_int)nodes * each;
        most_per_node = max_i64(most_per_node, each);
    }

    if (most_per_node < 0)
        return (struct whole_nodes_range){0};
    return (struct whole_nodes_range){.least = (int64_t)least, .most_per_node = most_per_node};
}
