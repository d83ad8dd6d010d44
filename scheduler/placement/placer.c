#include "scheduler/placement/placer.h"

#include "base/util/memory.h"
#include "scheduler/placement/idle_first.h"

void placer_init(struct placer *placer, const struct placement_rule *rule, struct fitter *fitter)
{
    const struct nodes *nodes = fitter->nodes;
    *placer = (struct placer){.rule = rule,
                              .fitter = fitter,
                              .search = {.cluster = nodes->catalog->cluster, .nodes = nodes}};
    if (rule->create)
        placer->rule_state = rule->create(nodes);
}

void placer_free(struct placer *placer)
{
    if (placer->rule->destroy)
        placer->rule->destroy(placer->rule_state);
    search_free(&placer->search);
    arena_free(&placer->arena);
}

void placer_learn(struct placer *placer, struct shape *shape, int64_t jobs)
{
    if (!placer->rule->learn)
        return;

    shape->jobs_learned += jobs;
    placer->rule->learn(placer->rule_state, shape, jobs);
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
        const struct shape *on_idle = shape_on_idle_devices(option, &placer->arena);
        if (shape_is_placed_by_fit(option)) {
            if (fit_scan(fitter, on_idle, view))
                return option;
            continue;
        }

        gang_begin(&fitter->gang, on_idle);
        if (gang_completes_on_idle_devices(&fitter->gang, fitter->nodes, view))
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

// Makes the gang ask for as many nodes of the job's range as have a slot.
static void widen_gang(struct node_search *search, bool adds_tasks)
{
    struct gang *gang = &search->gang;
    int64_t nodes = 0;
    for (uint32_t node = 0; node < search->nodes->count && nodes < gang->max_nodes; node++) {
        if (search_slots(search, node) > 0)
            nodes++;
    }

    if (adds_tasks)
        gang->tasks = nodes;
    gang->min_nodes = min_i64(nodes, gang->tasks);
    gang->max_nodes = gang->min_nodes;
}

static bool fits_on_idle_devices(struct placer *placer, const struct shape *on_idle)
{
    const struct node_search *search = &placer->search;
    struct gang *trial = &placer->fitter->gang;
    gang_begin(trial, on_idle);
    trial->tasks = search->gang.tasks;
    trial->min_nodes = search->gang.min_nodes;
    trial->max_nodes = search->gang.max_nodes;
    return gang_completes_on_idle_devices(trial, search->nodes, search->view);
}

// Completes the search's gang, and divides the tasks among its members.
static void choose_nodes(struct placer *placer, struct shape *shape)
{
    struct node_search *search = &placer->search;

    // If the idle devices are enough, the rule gets to see only those.
    if (prefers_idle_devices(placer, shape)) {
        const struct shape *on_idle = shape_on_idle_devices(shape, &placer->arena);
        if (!fits_on_idle_devices(placer, on_idle)) {
            place_on_least_booked(search, on_idle);
            return;
        }
        search->shape = on_idle;
        search->gang.shape = on_idle;
    }

    placer->rule->offer(search, placer->rule_state);
    gang_divide(&search->gang);
}

void placer_place(struct placer *placer, const struct placement_request *request,
                  struct allocation *allocation)
{
    struct shape *shape = choose_alternative(placer, request->shape, request->view);
    if (shape_is_placed_by_fit(shape)) {
        allocation_copy(allocation, &placer->fitter->placed);
        return;
    }

    struct node_search *search = &placer->search;
    search->view = request->view;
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
        allocation->devices.items[0].device = search->device;
}
