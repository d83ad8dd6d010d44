#include "scheduler/limits/whole_nodes.h"

bool whole_nodes_decide(const struct shape *part, struct tres tres)
{
    const struct layout *layout = shape_layout(part);
    if (tres.kind == TRES_MEMORY)
        return layout->takes_memory || (layout->takes_node && layout->memory_per_cpu > 0);
    return layout->takes_node && (tres.kind == TRES_CPUS || (tres.kind == TRES_GPUS && !tres.name));
}

static bool holds_tasks(const struct shape *part, const struct pool *pool, int64_t tasks)
{
    const struct layout *layout = shape_layout(part);
    struct node_need need = layout_need(layout, pool, part->cpus, part->memory, tasks);
    wide_int gpus = (wide_int)part->gpus * (layout->gpus_are_per_node ? 1 : tasks);
    return need.cpus <= pool->cpus && need.memory <= pool->memory && gpus <= pool_bookable(pool);
}

// The most of its tasks that an empty node holds, by bisection. It must hold one.
static int64_t tasks_on_node(const struct shape *part, const struct pool *pool)
{
    int64_t low = 1;
    int64_t high = min_i64(part->tasks, part->max_per_node);
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        if (holds_tasks(part, pool, middle))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

int64_t whole_nodes_each(const struct shape *part, const struct pool *pool, struct tres tres)
{
    if (!part->suits_pool[pool->number] || pool->nodes == 0 || !holds_tasks(part, pool, 1))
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

        int64_t nodes = max_i64((part->tasks - 1) / tasks_on_node(part, pool) + 1, part->min_nodes);
        if ((wide_int)nodes * each < least)
            least = (wide_int)nodes * each;
        most_per_node = max_i64(most_per_node, each);
    }

    if (most_per_node < 0)
        return (struct whole_nodes_range){0};
    return (struct whole_nodes_range){.least = (int64_t)least, .most_per_node = most_per_node};
}
