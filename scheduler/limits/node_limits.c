#include "scheduler/limits/node_limits.h"

#include "base/util/heap.h"

static bool is_node_check(const struct limit_check *check)
{
    return check->decides && limit_counts_nodes(check->limit);
}

static int64_t new_nodes_allowed(const struct limit_table *table, const struct limit_check *check)
{
    return (check->most - table->counters.items[check->counter].held) / WHOLE;
}

// Without a bound, each task may go to a node of its own.
static int64_t most_nodes_of(const struct shape *part)
{
    if (part->max_nodes && !shape_is_placed_by_fit(part))
        return part->max_nodes;

    int64_t nodes = 0;
    for (const struct shape *group = part; group; group = group->next_group)
        nodes += group->tasks;
    return nodes;
}

const struct limit_check *node_limits_tightest(const struct limit_table *table,
                                               const struct shape *part)
{
    if (!part->limits || !part->limits->has_nodes)
        return NULL;

    const struct limit_check *tightest = NULL;
    for (uint32_t index = 0; index < part->limits->count; index++) {
        const struct limit_check *check = &part->limits->checks[index];
        if (!is_node_check(check))
            continue;
        if (!tightest || new_nodes_allowed(table, check) < new_nodes_allowed(table, tightest))
            tightest = check;
    }
    return tightest;
}

bool node_limits_bind(const struct limit_table *table, const struct shape *part)
{
    const struct limit_check *tightest = node_limits_tightest(table, part);
    return tightest && new_nodes_allowed(table, tightest) < most_nodes_of(part);
}

bool node_limits_are_full(const struct limit_table *table, const struct shape *part)
{
    const struct limit_check *tightest = node_limits_tightest(table, part);
    return tightest && new_nodes_allowed(table, tightest) * WHOLE < tightest->amount;
}

static void narrow_for(const struct limit_table *table, const struct limit_check *check,
                       const struct shape *part, struct overlay *overlay)
{
    const uint32_t *jobs_on_node = table->counters.items[check->counter].jobs_on_node;
    int64_t allowed = new_nodes_allowed(table, check);

    // The heap has the best new nodes so far, with the worst of them on top.
    struct heap open = {0};
    for (uint32_t node = 0; node < overlay->view.count; node++) {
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
    for (uint32_t index = 0; part->limits && index < part->limits->count; index++) {
        const struct limit_check *check = &part->limits->checks[index];
        if (is_node_check(check) && new_nodes_allowed(table, check) < most_nodes_of(part))
            narrow_for(table, check, part, overlay);
    }
}
