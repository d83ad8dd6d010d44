// On a busy cluster nearly every search fails, and the same shapes are tried again after each
// event. A search that fails has seen every node with a slot for the shape. The shape keeps those
// as its candidates, and is next tried only on them and on the nodes that have changed since.
#include "scheduler/nodes/fit.h"

#include "base/util/memory.h"

// A successful search drops the candidates if they are more than twice its gang, plus this.
enum { SPARE_CANDIDATES = 8 };

void fitter_init(struct fitter *fitter, const struct nodes *nodes)
{
    *fitter = (struct fitter){.nodes = nodes};
    fitter->seen_in = memory_zeroed(nodes->count, sizeof *fitter->seen_in);
}

void fitter_free(struct fitter *fitter)
{
    allocation_free(&fitter->placed);
    gang_free(&fitter->gang);
    bundle_placer_free(&fitter->bundle_placer);
    free(fitter->seen_in);
}

// Offers a node that has `slots_now` free to the gang, with what the view leaves of them.
static bool offer_node(struct gang *gang, const struct avail_view *view, uint32_t node,
                       int64_t slots_now)
{
    if (view_node(view, node) == &view->base[node])
        return gang_offer(gang, node, slots_now);
    return gang_offer_from(gang, view, node);
}

static bool search_index(struct fitter *fitter, struct shape *shape, const struct avail_view *view)
{
    const struct nodes *nodes = fitter->nodes;
    struct shape_cache *cache = &shape->cache;
    cache->candidates.count = 0;
    cache->candidates_as_of = 0;

    size_t entry = index_first_for(nodes, shape);
    for (; entry != BITSET_NONE; entry = index_next_for(nodes, shape, entry)) {
        uint32_t node = index_node(nodes, entry);
        int64_t slots = gang_slots_on(&fitter->gang, &nodes->avail[node]);
        if (slots == 0)
            continue;
        if (offer_node(&fitter->gang, view, node, slots))
            return true;
        array_push(&cache->candidates, node);
    }

    // Only a search that got to the end knows all the candidates.
    cache->candidates_as_of = nodes->log_end;
    return false;
}

static bool search_candidates(struct fitter *fitter, struct shape *shape,
                              const struct avail_view *view)
{
    const struct nodes *nodes = fitter->nodes;
    struct shape_cache *cache = &shape->cache;
    for (uint64_t position = cache->candidates_as_of; position < nodes->log_end; position++) {
        uint32_t node = nodes_changed_at(nodes, position);
        if (nodes->avail[node].max_task_gpus >= shape->gpus)
            array_push(&cache->candidates, node);
    }
    cache->candidates_as_of = nodes->log_end;

    // Go through the whole list, to rid it of repeats and of nodes that have no slot any more.
    fitter->searches++;
    size_t kept = 0;
    bool fits = false;
    for (size_t index = 0; index < cache->candidates.count; index++) {
        uint32_t node = cache->candidates.items[index];
        if (fitter->seen_in[node] == fitter->searches)
            continue;
        fitter->seen_in[node] = fitter->searches;

        int64_t slots = gang_slots_on(&fitter->gang, &nodes->avail[node]);
        if (slots == 0)
            continue;
        cache->candidates.items[kept] = node;
        kept++;
        if (!fits)
            fits = offer_node(&fitter->gang, view, node, slots);
    }
    cache->candidates.count = kept;

    // With room to spare, the index answers at once, and the list would only grow.
    if (fits && kept > 2 * fitter->gang.members.count + SPARE_CANDIDATES)
        cache->candidates_as_of = 0;
    return fits;
}

static bool scan_gang(struct fitter *fitter, const struct shape *shape,
                      const struct avail_view *view)
{
    gang_begin(&fitter->gang, shape);
    for (uint32_t node = view_first(view); node < view->count; node = view_next(view, node)) {
        if (gang_offer_from(&fitter->gang, view, node))
            return true;
    }
    return false;
}

static bool search_gang(struct fitter *fitter, struct shape *shape, const struct avail_view *view)
{
    if (view->count == 1)
        return avail_holds_all_tasks(view_node(view, 0), shape);

    gang_begin(&fitter->gang, shape);
    bool fits;
    if (nodes_can_catch_up(fitter->nodes, shape->cache.candidates_as_of))
        fits = search_candidates(fitter, shape, view);
    else
        fits = search_index(fitter, shape, view);

    if (fitter->nodes->checks_caches) {
        bool fits_by_scan = scan_gang(fitter, shape, view);
        INVARIANT(fits == fits_by_scan);
    }
    return fits;
}

static bool scan_bundles(struct fitter *fitter, const struct shape *shape,
                         const struct avail_view *view)
{
    return bundles_place(&fitter->bundle_placer, shape, view, &fitter->placed);
}

static bool search_bundles(struct fitter *fitter, struct shape *shape,
                           const struct avail_view *view)
{
    return scan_bundles(fitter, shape, view);
}

// Each function decides for one alternative, on the terms of fit_search and fit_scan.
static const struct {
    bool (*search)(struct fitter *fitter, struct shape *shape, const struct avail_view *view);
    bool (*scan)(struct fitter *fitter, const struct shape *shape, const struct avail_view *view);
    bool also_places;
} FIT_METHODS[FIT_METHOD_COUNT] = {
    [FIT_GANG] = {.search = search_gang, .scan = scan_gang},
    [FIT_BUNDLES] = {.search = search_bundles, .scan = scan_bundles, .also_places = true},
};

bool shape_is_placed_by_fit(const struct shape *shape)
{
    return FIT_METHODS[shape->fit_method].also_places;
}

struct shape *fit_search(struct fitter *fitter, struct shape *shape, const struct avail_view *view)
{
    for (struct shape *option = shape; option; option = option->alternative) {
        if (!fit_is_permitted(fitter, option, view))
            continue;
        if (FIT_METHODS[option->fit_method].search(fitter, option, view))
            return option;
    }
    return NULL;
}

bool fit_scan(struct fitter *fitter, const struct shape *shape, const struct avail_view *view)
{
    for (const struct shape *option = shape; option; option = option->alternative) {
        if (FIT_METHODS[option->fit_method].scan(fitter, option, view))
            return true;
    }
    return false;
}
