#include "scheduler/core/given_nodes.h"

#include "base/util/memory.h"

// What the job is to have on one of its nodes.
struct node_part {
    struct node_avail avail; // as if the node were not draining
    const struct shape *part;
    int64_t slots;
    int64_t tasks;
};

// Whether the job could bind its sockets depended on the jobs that ran when it started.
static bool give_first_task(struct node_part *node, const struct shape *part)
{
    struct node_constraints storage;
    struct shape unbound = shape_with_binding(part, false, &storage);
    node->part = part;
    node->slots = avail_slots(&node->avail, &unbound);
    node->tasks = 1;
    return node->slots > 0;
}

static bool divide_bundles(const struct shape *shape, struct node_part *nodes, size_t count)
{
    size_t index = 0;
    for (const struct shape *group = shape; group; group = group->next_group) {
        for (int64_t bundle = 0; bundle < group->tasks; bundle++) {
            if (index == count || !give_first_task(&nodes[index], group))
                return false;
            index++;
        }
    }
    return index == count;
}

// The tasks are spread as evenly as the nodes' room allows.
static bool divide_tasks(const struct shape *part, struct node_part *nodes, size_t count)
{
    int64_t left = part->tasks - (int64_t)count;
    if (left < 0 || (int64_t)count < part->request->nodes ||
        (int64_t)count > shape_most_nodes(part))
        return false;
    for (size_t index = 0; index < count; index++)
        if (!give_first_task(&nodes[index], part))
            return false;

    while (left > 0) {
        int64_t left_before = left;
        int64_t each = max_i64(left / (int64_t)count, 1);
        for (size_t index = 0; index < count; index++) {
            int64_t added = min_i64(min_i64(each, left), nodes[index].slots - nodes[index].tasks);
            nodes[index].tasks += added;
            left -= added;
        }
        if (left == left_before)
            return false;
    }
    return true;
}

static bool divide(const struct shape *shape, struct node_part *nodes, size_t count)
{
    if (shape->rejection)
        return false;
    if (shape->next_group)
        return divide_bundles(shape, nodes, count);

    for (const struct shape *part = shape; part; part = part->alternative)
        if (divide_tasks(part, nodes, count))
            return true;
    return false;
}

// The job keeps its variant if it can, since that knows when its reservation ends.
static bool divide_in_any_variant(struct scheduler *scheduler, uint32_t ticket,
                                  struct node_part *nodes, size_t count)
{
    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (divide(shape, nodes, count))
        return true;
    if (!shape->original || !divide(shape->original, nodes, count))
        return false;

    variants_move(scheduler, ticket, shape->original);
    return true;
}

static void allocate(struct allocation *allocation, const struct node_part *nodes, size_t count)
{
    size_t max_devices = 0;
    for (size_t index = 0; index < count; index++)
        max_devices += (size_t)nodes[index].avail.device_count + nodes[index].avail.socket_count;
    allocation_begin(allocation, count, max_devices);

    for (size_t index = 0; index < count; index++) {
        const struct node_part *node = &nodes[index];
        struct node_constraints storage;
        struct shape unbound = shape_with_binding(node->part, false, &storage);
        bool can_bind = avail_slots(&node->avail, node->part) >= node->tasks;
        allocation_add(allocation, can_bind ? node->part : &unbound, node->tasks, &node->avail,
                       &node->avail);
    }
}

static void start(struct scheduler *scheduler, uint32_t ticket, const struct node_part *nodes,
                  size_t count, int64_t prior_runtime)
{
    queue_remove(&scheduler->queue, ticket);
    if (scheduler->has_variants)
        heap_remove(&scheduler->variants.timers, ticket);

    struct running_job *job = scheduler_add_running(scheduler, ticket, scheduler->pass.now);
    job->prior_runtime = prior_runtime;
    allocate(&job->allocation, nodes, count);
    scheduler_take_allocation(scheduler, job);

    struct start started = {.ticket = ticket,
                            .node_alloc_count = (uint32_t)job->allocation.nodes.count,
                            .node_allocs = job->allocation.nodes.items};
    array_push(&scheduler->decisions.starts, started);
}

bool given_nodes_start(struct scheduler *scheduler, uint32_t ticket,
                       const struct given_nodes *given)
{
    const uint32_t *nodes = given->nodes;
    size_t node_count = given->count;
    struct node_part *parts = memory_zeroed(node_count, sizeof *parts);
    for (size_t index = 0; index < node_count; index++) {
        parts[index].avail = scheduler->nodes.avail[nodes[index]];
        parts[index].avail.is_closed = scheduler->nodes.states[nodes[index]] == NODE_DOWN;
    }

    bool has_room = node_count > 0 && divide_in_any_variant(scheduler, ticket, parts, node_count);
    if (has_room)
        start(scheduler, ticket, parts, node_count, given->prior_runtime);
    free(parts);
    return has_room;
}
