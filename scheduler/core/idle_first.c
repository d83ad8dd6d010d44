// The placement rule chooses among the idle devices if they are enough for the job. If they are
// not, the job's tasks go one by one to the nodes that are booked least.
#include "scheduler/core/idle_first.h"

// The same shape, for which a shared device has room only while it is idle. The copy is kept, since
// the rules that learn remember a shape by its address.
static const struct shape *on_idle_devices(struct scheduler *scheduler, struct shape *shape)
{
    if (shape->memo.on_idle_devices)
        return shape->memo.on_idle_devices;

    struct shape copy = shape_afresh(shape);
    copy.needs_idle_devices = true;
    copy.is_bundled = shape->is_bundled;
    if (shape->next) {
        on_idle_devices(scheduler, shape->next);
        copy.next = shape->next->memo.on_idle_devices;
    }
    shape->memo.on_idle_devices = arena_copy(&scheduler->arena, &copy, sizeof copy);
    return shape->memo.on_idle_devices;
}

// Whether the nodes that have idle GPUs can complete the gang.
static bool completes_on_idle_devices(struct gang *gang, const struct nodes *nodes,
                                      const struct avail_view *view)
{
    size_t place = nodes_first_from(nodes, nodes_min_level(nodes, gang->shape));
    for (; place != BITSET_NONE; place = nodes_after(nodes, place)) {
        uint32_t node = place_node(nodes, place);
        int64_t slots = gang_slots_in(gang, view_room(view, node));
        if (slots > 0 && gang_offer(gang, node, slots))
            return true;
    }
    return false;
}

struct shape *idle_first_search(struct scheduler *scheduler, struct shape *shape,
                                const struct avail_view *view)
{
    struct fitter *fitter = &scheduler->fitter;
    if (!nodes_have_sharing(&scheduler->nodes) || !shape->gpus)
        return fitter_search(fitter, shape, view);

    if (shape->is_bundled) {
        if (bundler_place(&fitter->bundler, on_idle_devices(scheduler, shape), view))
            return shape;
        return fitter_search(fitter, shape, view);
    }

    for (struct shape *option = shape; option; option = option->next) {
        gang_begin(&fitter->gang, on_idle_devices(scheduler, option));
        if (completes_on_idle_devices(&fitter->gang, &scheduler->nodes, view))
            return option;
    }
    return fitter_search(fitter, shape, view);
}

// Offers nodes, those with the most free GPUs first, until the gang is complete and has so many.
static void gather_least_booked(struct search *search, size_t wanted)
{
    const struct nodes *nodes = search->nodes;
    bool is_complete = false;
    size_t last = nodes_last_below(nodes, nodes->top_level + 1);
    while (last != BITSET_NONE && place_level(nodes, last) >= search_level(search)) {
        uint32_t level = place_level(nodes, last);
        for (size_t place = nodes_first_from(nodes, level); place <= last;
             place = nodes_after(nodes, place)) {
            is_complete |= search_offer(search, place_node(nodes, place));
            if (is_complete && search->gang.members.count >= wanted)
                return;
        }
        last = nodes_last_below(nodes, level);
    }
}

// How good a place the node is for one more task, beside those that it has been given. Lower is
// better: first a task that shares nothing, then the most idle devices, then the most left to book.
static int64_t rank_for_next_task(const struct search *search, const struct shape *on_idle,
                                  struct member member)
{
    if (member.tasks < avail_slots(view_room(search->view, member.node), on_idle))
        return HEAP_KEY_MIN;

    const struct node_avail *room = &search->nodes->rooms[member.node];
    int64_t devices_each = (on_idle->gpus + WHOLE - 1) / WHOLE;
    int64_t idle_left = avail_idle_devices(room) - member.tasks * devices_each;
    if (idle_left > 0)
        return HEAP_KEY_MIN / 2 - idle_left;
    return member.tasks * on_idle->gpus - avail_free_gpus(room);
}

static void rank_member(struct search *search, const struct shape *on_idle, uint32_t index)
{
    struct member member = search->gang.members.items[index];
    if (member.tasks < search_slots(search, member.node))
        heap_set(&search->ranking, index, rank_for_next_task(search, on_idle, member), index);
}

// Gives out the tasks one at a time, and drops the nodes that get none.
static void distribute_tasks(struct search *search, const struct shape *on_idle)
{
    struct gang *gang = &search->gang;
    struct member *members = gang->members.items;
    int64_t left = gang->tasks;

    // A job that asks for a number of nodes has a task on each.
    heap_clear(&search->ranking);
    for (uint32_t index = 0; index < gang->members.count; index++) {
        members[index].tasks = index < gang->nodes;
        left -= members[index].tasks;
        rank_member(search, on_idle, index);
    }

    for (; left > 0; left--) {
        uint32_t index = heap_pop(&search->ranking).item;
        members[index].tasks++;
        rank_member(search, on_idle, index);
    }

    size_t kept = 0;
    for (size_t index = 0; index < gang->members.count; index++)
        if (members[index].tasks > 0)
            members[kept++] = members[index];
    gang->members.count = kept;
}

static bool fits_on_idle_devices(struct scheduler *scheduler, const struct shape *on_idle)
{
    const struct search *search = &scheduler->search;
    struct gang *trial = &scheduler->fitter.gang;
    gang_begin(trial, on_idle);
    trial->tasks = search->gang.tasks;
    trial->nodes = search->gang.nodes;
    trial->max_nodes = search->gang.max_nodes;
    return completes_on_idle_devices(trial, search->nodes, search->view);
}

void idle_first_place(struct scheduler *scheduler, struct shape *shape)
{
    struct search *search = &scheduler->search;
    struct gang *gang = &search->gang;
    const struct shape *on_idle = on_idle_devices(scheduler, shape);

    if (fits_on_idle_devices(scheduler, on_idle)) {
        search->shape = on_idle;
        gang->shape = on_idle;
        scheduler->rules.placement->offer(search);
        gang_divide(gang);
        return;
    }

    // Such a job books its GPUs again on each node, so it takes no more nodes than it needs.
    if (shape_layout(shape)->gpus_are_per_node) {
        gather_least_booked(search, 0);
        gang_divide(gang);
        return;
    }

    int64_t wanted = gang->tasks;
    if (gang->max_nodes)
        wanted = min_i64(wanted, gang->max_nodes);
    gather_least_booked(search, (size_t)wanted);
    distribute_tasks(search, on_idle);
}
