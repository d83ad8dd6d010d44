#include "scheduler/placement/idle_first.h"

struct shape *shape_on_idle_devices(struct shape *shape, struct arena *arena)
{
    if (shape->cache.on_idle_devices)
        return shape->cache.on_idle_devices;

    struct shape copy = shape_copy_part(shape);
    copy.needs_idle_devices = true;
    copy.fit_method = shape->fit_method;
    if (shape->next_group)
        copy.next_group = shape_on_idle_devices(shape->next_group, arena);

    shape->cache.on_idle_devices = arena_copy(arena, &copy, sizeof copy);
    return shape->cache.on_idle_devices;
}

// Offers nodes, those with the most free GPUs first, until the gang is complete and has at least
// `wanted` members, or no node is left.
static void offer_least_booked(struct node_search *search, size_t wanted)
{
    const struct nodes *nodes = search->nodes;
    uint32_t min_level = nodes_min_level(nodes, search->shape);
    bool is_complete = false;

    size_t last = index_last_below(nodes, nodes->top_level + 1);
    while (last != BITSET_NONE && index_level(nodes, last) >= min_level) {
        uint32_t level = index_level(nodes, last);
        size_t entry = index_first(nodes, level);
        for (; entry <= last; entry = index_next(nodes, entry)) {
            if (search_offer(search, index_node(nodes, entry)))
                is_complete = true;
            if (is_complete && search->gang.members.count >= wanted)
                return;
        }
        last = index_last_below(nodes, level);
    }
}

// How good the member is for one more task, beside those that it has been given. Lower is better:
// first a task that shares nothing, then the most idle devices, and then the most left to book.
static int64_t rank_for_next_task(const struct node_search *search, const struct shape *on_idle,
                                  const struct gang_member *member)
{
    if (member->tasks < avail_slots(view_node(search->view, member->node), on_idle))
        return HEAP_KEY_MIN;

    const struct node_avail *avail = &search->nodes->avail[member->node];
    int64_t idle_left = avail_idle_devices(avail) - member->tasks * shape_devices_per_task(on_idle);
    if (idle_left > 0)
        return HEAP_KEY_MIN / 2 - idle_left;
    return member->tasks * on_idle->gpus - avail_free_gpus(avail);
}

// Puts the member in the search's heap, if it has room for another task.
static void rank_member(struct node_search *search, const struct shape *on_idle, uint32_t index)
{
    const struct gang_member *member = &search->gang.members.items[index];
    if (member->tasks < search_slots(search, member->node))
        heap_set(&search->heap, index, rank_for_next_task(search, on_idle, member), index);
}

// Gives out the tasks one at a time, and drops the members that get none.
static void divide_task_by_task(struct node_search *search, const struct shape *on_idle)
{
    struct gang *gang = &search->gang;
    struct gang_member *members = gang->members.items;
    int64_t tasks_left = gang->tasks;

    // A job that asks for a number of nodes has a task on each.
    heap_clear(&search->heap);
    for (uint32_t index = 0; index < gang->members.count; index++) {
        if (index < gang->min_nodes) {
            members[index].tasks = 1;
            tasks_left--;
        }
        rank_member(search, on_idle, index);
    }

    for (; tasks_left > 0; tasks_left--) {
        uint32_t index = heap_pop(&search->heap).item;
        members[index].tasks++;
        rank_member(search, on_idle, index);
    }

    size_t kept = 0;
    for (size_t index = 0; index < gang->members.count; index++) {
        if (members[index].tasks > 0) {
            members[kept] = members[index];
            kept++;
        }
    }
    gang->members.count = kept;
}

void place_on_least_booked(struct node_search *search, const struct shape *on_idle)
{
    struct gang *gang = &search->gang;

    // Such a job books its GPUs again on each node, so it takes no more nodes than it needs.
    if (shape_layout(search->shape)->gpus_are_per_node) {
        offer_least_booked(search, 0);
        gang_divide(gang);
        return;
    }

    int64_t wanted = gang->tasks;
    if (gang->max_nodes)
        wanted = min_i64(wanted, gang->max_nodes);
    offer_least_booked(search, (size_t)wanted);
    divide_task_by_task(search, on_idle);
}
