// The cheapest set of nodes for a queue is a covering problem, and this is the usual greedy answer.
// It takes one node at a time: the one whose price is lowest for the worth of the tasks that it
// would hold, this job's and those of the others that wait. A task is worth what it costs on the
// pool where it is cheapest, once a node is full of such tasks.
#include "scheduler/scaling/room_search.h"

#include <math.h>

#include "base/util/memory.h"
#include "scheduler/scaling/demand.h"

// So many classes of other waiting jobs count towards a node's worth.
enum { MAX_CLASSES_WEIGHED = 32 };

// Of nodes that have the same price, or none, the smaller is the cheaper.
#define PRICE_OF_A_GPU 1e-6
#define PRICE_OF_A_CPU 1e-9

void room_search_init(struct room_search *search, const struct claims *claims)
{
    *search = (struct room_search){.claims = claims};
    const struct autoscaler *autoscaler = claims->autoscaler;
    struct arena *arena = &search->arena;
    search->cursors = arena_zeroed(arena, autoscaler->pools.count, sizeof *search->cursors);
    search->devices = arena_zeroed(arena, NODE_ALLOC_MAX_ENTRIES, sizeof *search->devices);

    size_t pools = autoscaler->cluster->pools.count;
    search->trial_by_pool = arena_zeroed(arena, pools, sizeof *search->trial_by_pool);
    for (size_t pool = 0; pool < pools; pool++)
        search->trial_by_pool[pool] =
            avail_clone(&claims->unclaimed_room.empty_by_pool[pool], arena);
}

void room_search_free(struct room_search *search)
{
    allocation_free(&search->found);
    gang_free(&search->gang);
    bundle_placer_free(&search->bundle_placer);
    overlay_free(&search->overlay);
    arena_free(&search->arena);
}

// The nodes that could be launched.

static bool is_vetoed(const struct room_search *search, uint32_t node)
{
    return search->veto.applies(search->veto.context, node);
}

// An empty node, for a trial. There is one for each pool, and each call empties it again.
static struct node_avail *empty_node(const struct room_search *search, uint32_t node)
{
    const struct nodes *nodes = &search->claims->unclaimed_room;
    uint32_t pool = nodes->avail[node].pool;
    struct node_avail *trial = &search->trial_by_pool[pool];
    avail_copy(trial, &nodes->empty_by_pool[pool]);
    trial->node = node;
    return trial;
}

static bool has_slot_for_some_group(const struct room_search *search, uint32_t node)
{
    for (const struct shape *group = search->part; group; group = group->next_group) {
        if (avail_slots_up_to(empty_node(search, node), group, 1) > 0)
            return true;
    }
    return false;
}

// Moves a pool's cursor to the first node from this place on that the job could use.
static void move_cursor(struct room_search *search, size_t index, uint32_t place)
{
    const struct autoscaler *autoscaler = search->claims->autoscaler;
    const struct scaling_pool *pool = &autoscaler->pools.items[index];
    struct pool_cursor *cursor = &search->cursors[index];
    cursor->node = NO_INDEX;
    if (cursor->chosen >= autoscaler_room(autoscaler, pool))
        return;

    uint32_t node = autoscaler_next_absent(autoscaler, pool, place);
    while (node != NO_INDEX) {
        bool has_slot = has_slot_for_some_group(search, node);
        if (has_slot && !is_vetoed(search, node)) {
            cursor->node = node;
            return;
        }

        // The pool's other nodes are no different, unless the job tells them apart.
        if (!has_slot && !shape_allowed_nodes(search->part))
            return;
        node = autoscaler_next_absent(autoscaler, pool, autoscaler->places[node] + 1);
    }
}

static void begin_cursors(struct room_search *search)
{
    search->chosen = 0;
    for (size_t index = 0; index < search->claims->autoscaler->pools.count; index++) {
        search->cursors[index].chosen = 0;
        move_cursor(search, index, 0);
    }
}

static void choose_node(struct room_search *search, size_t index)
{
    struct pool_cursor *cursor = &search->cursors[index];
    cursor->chosen++;
    search->chosen++;
    move_cursor(search, index, search->claims->autoscaler->places[cursor->node] + 1);
}

static bool may_choose_more(const struct room_search *search)
{
    const struct autoscaler *autoscaler = search->claims->autoscaler;
    uint32_t most = autoscaler->cluster->max_scaled_nodes;
    return most == 0 || autoscaler->launched + search->chosen < most;
}

// Which of them is the cheapest.

static double price_of(const struct pool *pool)
{
    return pool_hourly_price(pool) + pool->gpus * PRICE_OF_A_GPU +
           in_wholes(pool->cpus) * PRICE_OF_A_CPU;
}

static double worth_of_task(const struct room_search *search, const struct shape *part)
{
    const struct autoscaler *autoscaler = search->claims->autoscaler;
    struct node_constraints storage;
    struct shape anywhere = shape_on_any_node(part, &storage);

    double worth = INFINITY;
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        const struct pool *pool = autoscaler->pools.items[index].spec;
        const struct node_avail *empty =
            &search->claims->unclaimed_room.empty_by_pool[pool->number];
        int64_t slots = avail_slots(empty, &anywhere);
        if (slots > 0)
            worth = fmin(worth, price_of(pool) / (double)slots);
    }
    return worth;
}

// Puts up to so many tasks on the node, and returns their worth.
static double fill(const struct room_search *search, struct node_avail *trial,
                   const struct shape *part, int64_t tasks)
{
    tasks = min_i64(tasks, avail_slots(trial, part));
    if (tasks <= 0)
        return 0;

    struct node_alloc alloc;
    node_alloc_fill(&alloc, part, tasks, trial, trial, search->devices);
    avail_take(trial, &alloc);
    return (double)tasks * worth_of_task(search, part);
}

static double fill_with_jobs(const struct room_search *search, struct node_avail *trial,
                             const struct shape *shape, int64_t jobs)
{
    int64_t min_slots = shape->max_nodes == 1 ? shape->tasks : 1;
    double worth = 0;
    for (; jobs > 0 && avail_slots(trial, shape) >= min_slots; jobs--)
        worth += fill(search, trial, shape, shape->tasks);
    return worth;
}

static double fill_with_other_jobs(const struct room_search *search, struct node_avail *trial)
{
    const struct claims *claims = search->claims;
    const struct scheduler *scheduler = claims->autoscaler->scheduler;
    uint32_t own_class = scheduler->queue.entries.items[search->ticket].job_class;

    const struct shape *own = queue_shape_of(&scheduler->queue, search->ticket);
    double worth = fill_with_jobs(search, trial, own, claims->by_class.items[own_class].count - 1);

    size_t count = (size_t)min_i64((int64_t)claims->classes_unclaimed.count, MAX_CLASSES_WEIGHED);
    for (size_t index = 0; index < count; index++) {
        uint32_t number = claims->classes_unclaimed.items[index];
        const struct unclaimed_jobs *jobs = &claims->by_class.items[number];
        struct shape *shape = queue_shape_of(&scheduler->queue, jobs->first);
        if (number != own_class &&
            demand_may_start(scheduler, shape, shape, claims->autoscaler->now))
            worth += fill_with_jobs(search, trial, shape, jobs->count);
    }
    return worth;
}

// `lacking` has the tasks that the job has yet to find room for, by its groups.
static double worth_of_node(const struct room_search *search, uint32_t node, const int64_t *lacking)
{
    struct node_avail *trial = empty_node(search, node);
    double worth = 0;
    for (const struct shape *group = search->part; group; group = group->next_group)
        worth += fill(search, trial, group, lacking[group->part - search->part->part]);

    if (worth == 0)
        return 0;
    return worth + fill_with_other_jobs(search, trial);
}

// The index of a pool; NO_INDEX if none has a node of any use.
static uint32_t cheapest_pool(const struct room_search *search, const int64_t *lacking)
{
    const struct autoscaler *autoscaler = search->claims->autoscaler;
    if (!may_choose_more(search))
        return NO_INDEX;
    if (autoscaler->pools.count == 1)
        return search->cursors[0].node == NO_INDEX ? NO_INDEX : 0;

    uint32_t best = NO_INDEX;
    double best_worth = 0; // for each unit of price
    for (uint32_t index = 0; index < autoscaler->pools.count; index++) {
        uint32_t node = search->cursors[index].node;
        if (node == NO_INDEX)
            continue;

        double price = price_of(autoscaler->pools.items[index].spec);
        double worth = worth_of_node(search, node, lacking) / price;
        if (worth > best_worth) {
            best = index;
            best_worth = worth;
        }
    }
    return best;
}

// Identical tasks.

static bool offer_launched_nodes(struct room_search *search)
{
    const struct nodes *nodes = &search->claims->unclaimed_room;
    size_t entry = index_first_for(nodes, search->part);
    for (; entry != BITSET_NONE; entry = index_next_for(nodes, search->part, entry)) {
        uint32_t node = index_node(nodes, entry);
        int64_t slots = gang_slots_on(&search->gang, &nodes->avail[node]);
        if (slots > 0 && !is_vetoed(search, node) && gang_offer(&search->gang, node, slots))
            return true;
    }
    return false;
}

// Gives up the pools whose nodes are too small for the gang. Returns the slots that the others
// could add to it.
static wide_int keep_useful_pools(struct room_search *search)
{
    const struct autoscaler *autoscaler = search->claims->autoscaler;
    wide_int total = 0;
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        struct pool_cursor *cursor = &search->cursors[index];
        if (cursor->node == NO_INDEX)
            continue;

        int64_t slots = gang_slots_on(&search->gang, empty_node(search, cursor->node));
        if (slots < gang_min_slots(&search->gang))
            cursor->node = NO_INDEX;
        else
            total += (wide_int)slots * autoscaler_room(autoscaler, &autoscaler->pools.items[index]);
    }
    return total;
}

static bool offer_absent_nodes(struct room_search *search)
{
    struct gang *gang = &search->gang;
    begin_cursors(search);

    // With switches, a gang has no members until it is complete.
    wide_int more_slots = keep_useful_pools(search);
    if (!gang->network && gang->slots + more_slots < gang->tasks)
        return false;

    while (true) {
        int64_t lacking = max_i64(gang->tasks - gang->slots, gang_min_slots(gang));
        uint32_t index = cheapest_pool(search, &lacking);
        if (index == NO_INDEX)
            return false;

        uint32_t node = search->cursors[index].node;
        if (gang_offer(gang, node, gang_slots_on(gang, empty_node(search, node))))
            return true;
        choose_node(search, index);
    }
}

static bool search_gang(struct room_search *search)
{
    gang_begin(&search->gang, search->part);
    if (!offer_launched_nodes(search) && !offer_absent_nodes(search))
        return false;

    gang_divide(&search->gang);
    const struct nodes *nodes = &search->claims->unclaimed_room;
    overlay_begin(&search->overlay, &nodes->free);
    for (size_t index = 0; index < search->gang.members.count; index++)
        overlay_edit(&search->overlay, search->gang.members.items[index].node)->is_closed = false;
    allocation_from_gang(&search->found, search->part, &search->gang, &search->overlay.view,
                         nodes->avail);
    return true;
}

// Bundles that are placed one by one.

static bool place_bundles(struct room_search *search)
{
    return bundles_place(&search->bundle_placer, search->part, &search->overlay.view,
                         &search->found);
}

static void show_nodes_without_vetoed(struct room_search *search)
{
    const struct avail_view *view = &search->claims->unclaimed_room.free;
    overlay_begin(&search->overlay, view);
    for (uint32_t node = view_first(view); node < view->count; node = view_next(view, node)) {
        if (!view->base[node].is_closed && is_vetoed(search, node))
            overlay_close(&search->overlay, node);
    }
}

// If no new node holds a bundle that is left over, then one may still hold a bundle that is in its
// way.
static uint32_t pool_for_bundles(struct room_search *search)
{
    int64_t *lacking = search->bundle_placer.unplaced.items;
    uint32_t index = cheapest_pool(search, lacking);
    if (index != NO_INDEX)
        return index;

    for (const struct shape *group = search->part; group; group = group->next_group)
        lacking[group->part] = group->tasks;
    return cheapest_pool(search, lacking);
}

// Opens further nodes until the bundles fit. Only those that they then use are launched.
static bool search_bundles(struct room_search *search)
{
    show_nodes_without_vetoed(search);
    begin_cursors(search);

    int64_t bundles = 0;
    for (const struct shape *group = search->part; group; group = group->next_group)
        bundles += group->tasks;

    while (!place_bundles(search)) {
        uint32_t index = pool_for_bundles(search);
        if (index == NO_INDEX)
            return false;

        struct pool_cursor *cursor = &search->cursors[index];
        overlay_edit(&search->overlay, cursor->node)->is_closed = false;
        choose_node(search, index);

        // More nodes of one pool than bundles could help only by lying under another switch.
        if (cursor->chosen >= bundles && !search->part->network)
            cursor->node = NO_INDEX;
    }
    return true;
}

bool room_search_run(struct room_search *search, uint32_t ticket, const struct shape *part,
                     struct node_veto veto)
{
    search->ticket = ticket;
    search->part = part;
    search->veto = veto;
    if (shape_is_placed_by_fit(part))
        return search_bundles(search);
    return search_gang(search);
}
