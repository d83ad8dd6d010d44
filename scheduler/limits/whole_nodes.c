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

// The most of its tasks that an empty node holds, by bisection.
static int64_t tasks_on_node(const struct shape *part, const struct pool *pool)
{
    int64_t low = 0;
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

int64_t whole_nodes_amount(const struct shape *part, const struct pool *pool, struct tres tres)
{
    int64_t tasks = part->suits_pool[pool->number] ? tasks_on_node(part, pool) : 0;
    if (tasks == 0 || pool->nodes == 0)
        return INT64_MAX;

    int64_t each = pool->cpus;
    if (tres.kind == TRES_GPUS)
        each = pool_devices(pool) * WHOLE;
    if (tres.kind == TRES_MEMORY)
        each = layout_need(shape_layout(part), pool, part->cpus, part->memory, tasks).memory;

    int64_t nodes = max_i64((part->tasks - 1) / tasks + 1, part->min_nodes);
    wide_int amount = (wide_int)nodes * each;
    return amount < INT64_MAX / 2 ? (int64_t)amount : INT64_MAX / 2;
}

struct amount_range whole_nodes_range(const struct shape *part, const struct cluster *cluster,
                                      struct tres tres)
{
    struct amount_range range = {.least = INT64_MAX};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        int64_t amount = whole_nodes_amount(part, &cluster->pools.items[pool], tres);
        if (amount == INT64_MAX)
            continue;
        range.least = min_i64(range.least, amount);
        range.most = max_i64(range.most, amount);
    }

    range.least = min_i64(range.least, range.most);
    return range;
}
