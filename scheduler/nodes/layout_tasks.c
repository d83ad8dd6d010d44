#include "scheduler/nodes/layout_tasks.h"

static bool tasks_fit(const struct shape *shape, const struct pool *pool, struct node_need room,
                      int64_t tasks)
{
    struct node_need need =
        layout_need(shape_layout(shape), pool, shape->cpus, shape->memory, tasks);
    return need.cpus <= room.cpus && need.booked_cpus <= room.booked_cpus &&
           need.memory <= room.memory;
}

int64_t layout_tasks_within(const struct shape *shape, const struct pool *pool,
                            struct node_need room, int64_t high)
{
    if (high == 0 || tasks_fit(shape, pool, room, high))
        return high;

    // Rounding to cores, and amounts for each node, keep the need from being proportional to the
    // tasks. It still grows with them, so a binary search finds the most that fit.
    int64_t low = 0;
    high--;
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        if (tasks_fit(shape, pool, room, middle))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
