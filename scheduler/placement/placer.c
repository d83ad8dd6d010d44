#include "scheduler/placement/placer.h"

#include "base/util/memory.h"
#include "scheduler/placement/fixed_first.h"
#include "scheduler/placement/idle_first.h"
#include "scheduler/placement/racks.h"

void placer_init(struct placer *placer, const struct placement_rule *rule,
                 const struct scoring *scoring, struct fitter *fitter)
{
    const struct nodes *nodes = fitter->nodes;
    *placer = (struct placer){.rule = rule, .fitter = fitter};
    search_init(&placer->search, nodes);
    placer->search.scoring = scoring;
    placer->prefers_fixed_pools =
        rule->prefers_fixed_pools && fixed_first_applies(nodes->catalog->cluster);
    if (rule->create)
        placer->rule_state = rule->create(nodes);
}

void placer_free(struct placer *placer)
{
    if (placer->rule->destroy)
        placer->rule->destroy(placer->rule_state);
    search_free(&placer->search);
    overlay_free(&placer->overlay);
    arena_free(&placer->arena);
}

void placer_learn(struct placer *placer, struct shape *shape, int64_t jobs)
{
    if (!placer->rule->learn)
        return;

    shape->jobs_learned += jobs;
    placer->rule->learn(placer->rule_state, shape, jobs);
}

void placer_note_allocation(struct placer *placer, const struct shape *shape,
                            const struct allocation *allocation, int32_t sign)
{
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        const struct node_alloc *alloc = &allocation->nodes.items[index];
        placer->rule->note_alloc(placer->rule_state, shape_part(shape, alloc->part), alloc, sign);
    }
}

static bool prefers_idle_devices(const struct placer *placer, const struct shape *shape)
{
    return nodes_have_sharing(placer->search.nodes) && shape->gpus > 0;
}

// The first alternative that fits without sharing a device, or NULL.
static struct shape *first_on_idle_devices(struct placer *placer, struct shape *shape,
                                           const struct avail_view *view)
{
    struct fitter *fitter = placer->fitter;
    for (struct shape *option = shape; option; option = option->alternative) {
        if (!fit_is_permitted(fitter, option, view))
            continue;

        const struct shape *on_idle = shape_on_idle_devices(option, &placer->arena);
        if (shape_is_placed_by_fit(option)) {
            if (fit_scan(fitter, on_idle, view))
                return option;
            continue;
        }

        gang_begin(&fitter->gang, on_idle);
        if (search_completes(&placer->search, &fitter->gang))
            return option;
    }
    return NULL;
}

// If the result is placed by its fit, the fitter's `placed` says where.
static struct shape *choose_alternative(struct placer *placer, struct shape *shape,
                                        const struct avail_view *view)
{
    if (!shape->alternative && !shape_is_placed_by_fit(shape))
        return shape;

    struct shape *chosen = NULL;
    if (prefers_idle_devices(placer, shape))
        chosen = first_on_idle_devices(placer, shape, view);
    if (!chosen)
        chosen = fit_search(placer->fitter, shape, view);

    INVARIANT(chosen);
    return chosen;
}

static void set_width(struct gang *gang, int64_t nodes, bool adds_tasks)
{
    if (adds_tasks)
        gang->tasks = nodes;
    gang->min_nodes = min_i64(nodes, gang->tasks);
    gang->max_nodes = gang->min_nodes;
}

// The most nodes, up to `high`, on which the switches allow the job. A binary search finds them,
// starting from a number on which it is known to fit.
static int64_t widest_on_network(struct node_search *search, int64_t high, bool adds_tasks)
{
    struct gang *trial = search_begin_trial(search, search->shape);
    bool fits = search_completes(search, trial);
    INVARIANT(fits);

    int64_t low = (int64_t)trial->members.count;
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        set_width(search_begin_trial(search, search->shape), middle, adds_tasks);
        if (search_completes(search, trial))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

// Makes the gang ask for as many nodes of the job's range as have a slot.
static void widen_gang(struct node_search *search, bool adds_tasks)
{
    int64_t nodes = 0;
    for (uint32_t node = view_first(search->view);
         node < search->nodes->count && nodes < search->gang.max_nodes;
         node = view_next(search->view, node)) {
        if (search_slots(search, node) > 0)
            nodes++;
    }

    if (search->gang.network)
        nodes = widest_on_network(search, nodes, adds_tasks);
    set_width(&search->gang, nodes, adds_tasks);
}

static void keep_to_one_rack(struct gang *gang, const struct network *network)
{
    gang->network = network;
    gang->max_racks = 1;
}

// Keeps the search's gang to one rack, if some rack can hold it. Returns false if none can.
static bool try_one_rack(struct node_search *search)
{
    struct gang *trial = search_begin_trial(search, search->shape);
    keep_to_one_rack(trial, search->network);
    if (!search_completes(search, trial))
        return false;

    keep_to_one_rack(&search->gang, search->network);
    return true;
}

static bool may_span_racks(const struct node_search *search)
{
    return search->network && search->gang.tasks > 1 && search->gang.max_nodes != 1;
}

// Completes the search's gang, and divides the tasks among its members.
static void choose_nodes(struct placer *placer, struct shape *shape)
{
    struct node_search *search = &placer->search;

    // A rule has no choice to make.
    if (search->nodes->count == 1 && shape->gpus == 0) {
        gang_add(&search->gang, 0, search->gang.tasks);
        gang_divide(&search->gang);
        return;
    }

    // If the idle devices are enough, the rule gets to see only those.
    if (prefers_idle_devices(placer, shape)) {
        const struct shape *on_idle = shape_on_idle_devices(shape, &placer->arena);
        if (!search_completes(search, search_begin_trial(search, on_idle))) {
            if (may_span_racks(search))
                try_one_rack(search);
            place_on_least_booked(search, on_idle);
            return;
        }
        search->shape = on_idle;
        search->gang.shape = on_idle;
    }

    if (placer->prefers_fixed_pools)
        fixed_first_narrow_view(search, &placer->overlay);

    if (may_span_racks(search) && !placer->rule->chooses_racks && !try_one_rack(search))
        place_on_few_racks(search);
    else
        placer->rule->offer(search, placer->rule_state);
    gang_divide(&search->gang);
}

// Gives a job of one fraction the device that the rule chose.
static void move_to_device(const struct node_search *search, struct allocation *allocation)
{
    struct node_alloc *alloc = &allocation->nodes.items[0];
    const struct node_avail *avail = &search->nodes->avail[alloc->node];
    allocation->devices.items[0].device = search->device;
    if (avail->socket_count > 0)
        sockets_choose_cores(search->shape, avail, alloc, allocation->devices.items);
}

void placer_place(struct placer *placer, const struct placement_request *request,
                  struct allocation *allocation)
{
    struct node_search *search = &placer->search;
    search->view = request->view;
    struct shape *shape = choose_alternative(placer, request->shape, request->view);
    if (shape_is_placed_by_fit(shape)) {
        allocation_copy(allocation, &placer->fitter->placed);
        return;
    }

    search->shape = shape;
    search->random_bits = request->random_bits;
    search->is_packing = request->is_packing;
    search->device = NO_DEVICE;
    gang_begin(&search->gang, shape);

    enum node_range_rule range = shape_layout(shape)->node_range;
    if (range != NODE_RANGE_ANY)
        widen_gang(search, range == NODE_RANGE_ELASTIC && request->may_add_tasks);
    choose_nodes(placer, shape);

    allocation_from_gang(allocation, shape, &search->gang, request->view, search->nodes->avail);
    if (search->device != NO_DEVICE)
        move_to_device(search, allocation);
}
