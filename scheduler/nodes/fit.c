#include "scheduler/nodes/fit.h"

#include "base/util/memory.h"

void fitter_init(struct fitter *fitter, const struct nodes *nodes)
{
    *fitter =
        (struct fitter){.nodes = nodes, .seen = memory_zeroed(nodes->count, sizeof(uint64_t))};
}

void fitter_free(struct fitter *fitter)
{
    array_free(&fitter->gang.members);
    bundler_free(&fitter->bundler);
    free(fitter->seen);
}

// Offers the node to the gang, as `view` sees it. `slots` is what it has free now.
static bool completes(struct fitter *fitter, const struct avail_view *view, uint32_t node,
                      int64_t slots)
{
    const struct node_avail *room = view_room(view, node);
    if (room != &view->rooms[node])
        slots = gang_slots_in(&fitter->gang, room);
    return slots > 0 && gang_offer(&fitter->gang, node, slots);
}

static bool search_index(struct fitter *fitter, struct shape *shape, const struct avail_view *view)
{
    const struct nodes *nodes = fitter->nodes;
    shape->memo.roomy.count = 0;
    shape->memo.roomy_as_of = 0;
    size_t place = nodes_first_from(nodes, gpu_level(shape->gpus));
    for (; place != BITSET_NONE; place = nodes_after(nodes, place)) {
        uint32_t node = place_node(nodes, place);
        int64_t slots = gang_slots_in(&fitter->gang, &nodes->rooms[node]);
        if (slots == 0)
            continue;
        if (completes(fitter, view, node, slots))
            return true;
        array_push(&shape->memo.roomy, node);
    }
    shape->memo.roomy_as_of = nodes->changes;
    return false;
}

static bool search_remembered(struct fitter *fitter, struct shape *shape,
                              const struct avail_view *view)
{
    const struct nodes *nodes = fitter->nodes;
    for (; shape->memo.roomy_as_of < nodes->changes; shape->memo.roomy_as_of++)
        array_push(&shape->memo.roomy, nodes_changed_at(nodes, shape->memo.roomy_as_of));
    fitter->round++;
    size_t kept = 0;
    bool fits = false;
    for (size_t index = 0; index < shape->memo.roomy.count; index++) {
        uint32_t node = shape->memo.roomy.items[index];
        if (fitter->seen[node] == fitter->round)
            continue;
        fitter->seen[node] = fitter->round;
        int64_t slots = gang_slots_in(&fitter->gang, &nodes->rooms[node]);
        if (slots == 0)
            continue;
        shape->memo.roomy.items[kept++] = node;
        fits = fits || completes(fitter, view, node, slots);
    }
    shape->memo.roomy.count = kept;
    // With room to spare the index answers at once, and the list would only grow.
    if (fits && kept > 2 * fitter->gang.members.count + 8)
        shape->memo.roomy_as_of = 0;
    return fits;
}

static inline bool search_all(struct fitter *fitter, const struct avail_view *view)
{
    for (uint32_t node = 0; node < view->count; node++) {
        int64_t slots = gang_slots_in(&fitter->gang, view_room(view, node));
        if (slots > 0 && gang_offer(&fitter->gang, node, slots))
            return true;
    }
    return false;
}

struct shape *fitter_search(struct fitter *fitter, struct shape *shape,
                            const struct avail_view *view)
{
    if (shape->is_bundled)
        return bundler_place(&fitter->bundler, shape, view) ? shape : NULL;
    for (; shape; shape = shape->next) {
        gang_begin(&fitter->gang, shape);
        if (view->count == 1 ? search_all(fitter, view)
            : nodes_can_catch_up(fitter->nodes, shape->memo.roomy_as_of)
                ? search_remembered(fitter, shape, view)
                : search_index(fitter, shape, view))
            break;
    }
    return shape;
}

bool fitter_scan(struct fitter *fitter, const struct shape *shape, const struct avail_view *view)
{
    if (shape->is_bundled)
        return bundler_place(&fitter->bundler, shape, view);
    for (; shape; shape = shape->next) {
        gang_begin(&fitter->gang, shape);
        if (search_all(fitter, view))
            return true;
    }
    return false;
}
