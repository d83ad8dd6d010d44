// It takes one new node at a time, from the pool whose next node is worth most for its price.
#include "scheduler/scaling/room_search.h"

void room_search_init(struct room_search *search, const struct nominations *nominations)
{
    *search = (struct room_search){.nominations = nominations};
    const struct autoscaler *autoscaler = nominations->autoscaler;
    struct arena *arena = &search->arena;
    search->cursors = arena_zeroed(arena, autoscaler->pools.count, sizeof *search->cursors);
    node_worth_init(&search->worth, nominations, arena);
}

void room_search_free(struct room_search *search)
{
    allocation_free(&search->found);
    gang_free(&search->gang);
    bundle_placer_free(&search->bundle_placer);
    overlay_free(&search->overlay);
    node_worth_free(&search->worth);
    arena_free(&search->arena);
}

// The nodes that could be launched.

static bool is_vetoed(const struct room_search *search, uint32_t node)
{
    return search->veto.applies(search->veto.context, node);
}

static struct node_avail *empty_node(const struct room_search *search, uint32_t node)
{
    return node_worth_empty_node(&search->worth, node);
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
    const struct autoscaler *autoscaler = search->nominations->autoscaler;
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
    for (size_t index = 0; index < search->nominations->autoscaler->pools.count; index++) {
        search->cursors[index].chosen = 0;
        move_cursor(search, index, 0);
    }
}

static void choose_node(struct room_search *search, size_t index)
{
    struct pool_cursor *cursor = &search->cursors[index];
    cursor->chosen++;
    search->chosen++;
    move_cursor(search, index, search->nominations->autoscaler->places[cursor->node] + 1);
}

static bool may_choose_more(const struct room_search *search)
{
    const struct autoscaler *autoscaler = search->nominations->autoscaler;
    uint32_t most = autoscaler->cluster->max_scaled_nodes;
    return most == 0 || autoscaler->launched + autoscaler->lacking + search->chosen < most;
}

// The index of a pool; NO_INDEX if none has a node of any use. `by_group` is as in struct
// lacking_tasks.
static uint32_t cheapest_pool(struct room_search *search, const int64_t *by_group)
{
    const struct autoscaler *autoscaler = search->nominations->autoscaler;
    if (!may_choose_more(search))
        return NO_INDEX;
    if (autoscaler->pools.count == 1)
        return search->cursors[0].node == NO_INDEX ? NO_INDEX : 0;

    struct lacking_tasks lacking = {
        .ticket = search->ticket, .part = search->part, .by_group = by_group};
    uint32_t best = NO_INDEX;
    double best_worth = 0;
    for (uint32_t index = 0; index < autoscaler->pools.count; index++) {
        uint32_t node = search->cursors[index].node;
        if (node == NO_INDEX)
            continue;

        double worth = node_worth_for_price(&search->worth, node, lacking);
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
    const struct nodes *nodes = &search->nominations->room_left;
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
    const struct autoscaler *autoscaler = search->nominations->autoscaler;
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
    const struct nodes *nodes = &search->nominations->room_left;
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
    const struct avail_view *view = &search->nominations->room_left.free;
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
    node_worth_forget_tasks(&search->worth);
    if (shape_is_placed_by_fit(part))
        return search_bundles(search);
    return search_gang(search);
}
