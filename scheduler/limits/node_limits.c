#include "scheduler/limits/node_limits.h"

#include "base/util/heap.h"

// What the running jobs leave of a limit.
static int64_t room_of(const struct limit_table *table, const struct limit_check *check)
{
    return check->most - table->counters.items[check->counter].held;
}

static bool is_binding(const struct limit_table *table, const struct limit_check *check,
                       const struct shape *part)
{
    return check->decides && limit_counts_nodes(check->limit) &&
           room_of(table, check) / WHOLE < shape_most_nodes(part);
}

// The checks that may depend on the place.
static uint32_t count_to_look_at(const struct shape *part)
{
    if (!part->limits || !part->limits->depends_on_place)
        return 0;
    return part->limits->count;
}

const struct limit_check *node_limits_binding(const struct limit_table *table,
                                              const struct shape *part)
{
    for (uint32_t index = 0; index < count_to_look_at(part); index++) {
        if (is_binding(table, &part->limits->checks[index], part))
            return &part->limits->checks[index];
    }
    return NULL;
}

bool node_limits_are_full(const struct limit_table *table, const struct shape *part)
{
    for (uint32_t index = 0; index < count_to_look_at(part); index++) {
        const struct limit_check *check = &part->limits->checks[index];
        if (check->decides && limit_counts_nodes(check->limit) &&
            room_of(table, check) < check->amount)
            return true;
    }
    return false;
}

static void close_further_nodes(const struct limit_table *table, const struct limit_check *check,
                                const struct shape *part, struct overlay *overlay)
{
    const uint32_t *jobs_on_node = table->counters.items[check->counter].jobs_on_node;
    int64_t allowed = room_of(table, check) / WHOLE;

    // The heap has the best new nodes so far, with the worst of them on top.
    struct heap open = {0};
    for (uint32_t node = view_first(&overlay->view); node < overlay->view.count;
         node = view_next(&overlay->view, node)) {
        if (jobs_on_node[node] > 0)
            continue;

        int64_t slots = avail_slots(view_node(&overlay->view, node), part);
        heap_set(&open, node, slots, overlay->view.count - node);
        if ((int64_t)open.entries.count > allowed)
            overlay_close(overlay, heap_pop(&open).item);
    }
    heap_free(&open);
}

void node_limits_narrow(const struct limit_table *table, const struct shape *part,
                        struct overlay *overlay)
{
    for (uint32_t index = 0; index < count_to_look_at(part); index++) {
        const struct limit_check *check = &part->limits->checks[index];
        if (is_binding(table, check, part))
            close_further_nodes(table, check, part, overlay);
    }
}
