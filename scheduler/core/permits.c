#include "scheduler/core/permits.h"

#include "base/util/memory.h"
#include "scheduler/core/preempt_state.h"
#include "scheduler/limits/node_caps.h"
#include "scheduler/limits/node_limits.h"

void permits_free(struct permits *permits)
{
    overlay_free(&permits->for_fit);
    overlay_free(&permits->for_placement);
    shape_free_caches(&permits->placed);
    array_free(&permits->preemptor);
}

static struct node_caps caps_of(const struct scheduler *scheduler, const struct shape *part)
{
    return (struct node_caps){
        .table = &scheduler->limits, .part = part, .now = scheduler->pass.now};
}

static bool lacks_nominal_quota(const struct scheduler *scheduler, const struct shape *part)
{
    const struct permits *permits = &scheduler->permits;
    if (!part->charges || permits->ignores_nominal_quota)
        return false;
    if (permits->admitted && permits->admitted->number == part->number)
        return permits->admitted->part != part->part;
    return cohorts_first_lacking(&scheduler->preemption->cohorts->table, part->charges) != NULL;
}

static bool is_over_limit(const struct scheduler *scheduler, const struct shape *part)
{
    return lacks_nominal_quota(scheduler, part) ||
           limits_first_exceeded(&scheduler->limits, part, scheduler->pass.now) != NULL;
}

static bool is_narrowed(const struct scheduler *scheduler, const struct shape *part)
{
    return node_limits_binding(&scheduler->limits, part) ||
           node_caps_binding(caps_of(scheduler, part));
}

// This one alternative, on at most so many nodes. The copy must only be scanned for.
static struct shape under_cap(const struct shape *option, int64_t cap)
{
    struct shape copy = *option;
    copy.alternative = NULL;
    if (cap < shape_most_nodes(option))
        copy.max_nodes = cap;
    return copy;
}

// A search for the nodes that one alternative is permitted.
struct permit_search {
    const struct shape *option;
    const struct avail_view *view;
    const uint8_t *is_preferred; // by node: only these are looked at; or NULL
    struct overlay *overlay;     // gets the nodes
};

static bool fits_under_cap(struct scheduler *scheduler, struct permit_search search, int64_t cap)
{
    overlay_begin(search.overlay, search.view);
    for (uint32_t node = view_first(search.view); search.is_preferred && node < search.view->count;
         node = view_next(search.view, node)) {
        if (!search.is_preferred[node])
            overlay_close(search.overlay, node);
    }

    // The pools go first, so that the nodes which stay open are chosen among those that are left.
    struct shape capped = under_cap(search.option, cap);
    node_caps_close_pools(caps_of(scheduler, search.option), cap, search.overlay);
    node_limits_narrow(&scheduler->limits, &capped, search.overlay);
    return fit_scan(&scheduler->fitter, &capped, &search.overlay->view);
}

// Returns the lowest cap under which the job fits, as that leaves most pools open; or 0.
static int64_t find_cap(struct scheduler *scheduler, struct permit_search search)
{
    struct node_caps caps = caps_of(scheduler, search.option);
    int64_t cap = node_caps_next(caps, 0);
    while (cap != 0 && !fits_under_cap(scheduler, search, cap))
        cap = node_caps_next(caps, cap);
    return cap;
}

bool permits_allow_fit(void *context, struct shape *option, const struct avail_view *view)
{
    struct scheduler *scheduler = context;
    if (scheduler->permits.ignores_limits)
        return true;

    // A job with one partition is held as a whole if it is over a limit.
    bool has_other_parts = option->alternative || option->part > 0;
    if ((has_other_parts || option->charges) && is_over_limit(scheduler, option))
        return false;
    if (!is_narrowed(scheduler, option))
        return true;

    struct permit_search search = {
        .option = option, .view = view, .overlay = &scheduler->permits.for_fit};
    return find_cap(scheduler, search) != 0;
}

bool permits_are_narrow(const struct scheduler *scheduler, const struct shape *shape)
{
    for (const struct shape *option = shape; option; option = option->alternative) {
        if (!option->limits)
            continue;
        if (is_narrowed(scheduler, option))
            return true;
        if ((shape->alternative || option->charges) && is_over_limit(scheduler, option))
            return true;
    }
    return false;
}

void permits_narrow_placement(struct scheduler *scheduler, struct shape **shape,
                              const struct avail_view **view)
{
    struct permits *permits = &scheduler->permits;
    const struct variant *variant = variant_of(&scheduler->variants, *shape);
    const uint8_t *is_preferred = variant ? variant->preferred_nodes : NULL;
    if (permits->ignores_limits)
        return;
    if (!is_preferred && !permits_are_narrow(scheduler, *shape))
        return;

    struct shape *option = fit_search(&scheduler->fitter, *shape, *view);
    INVARIANT(option);

    struct permit_search search = {.option = option,
                                   .view = *view,
                                   .is_preferred = is_preferred,
                                   .overlay = &permits->for_placement};
    int64_t cap = find_cap(scheduler, search);
    if (cap == 0 && is_preferred) {
        search.is_preferred = NULL;
        cap = find_cap(scheduler, search);
    }
    INVARIANT(cap != 0);

    *view = &permits->for_placement.view;
    *shape = option;
    if (cap == shape_most_nodes(option))
        return;

    shape_free_caches(&permits->placed);
    permits->placed = shape_copy_part(option);
    permits->placed.max_nodes = cap;
    *shape = &permits->placed;
}

const struct shape *permits_shape_to_preempt_for(struct scheduler *scheduler,
                                                 const struct shape *shape)
{
    if (!permits_are_narrow(scheduler, shape))
        return shape;

    struct permits *permits = &scheduler->permits;
    permits->preemptor.count = 0;
    for (const struct shape *option = shape; option; option = option->alternative) {
        // Room on a node that is not counted yet might be of no use.
        if (node_limits_binding(&scheduler->limits, option))
            return NULL;

        int64_t cap = node_caps_lowest(caps_of(scheduler, option));
        if (!is_over_limit(scheduler, option) && cap >= max_i64(option->min_nodes, 1))
            array_push(&permits->preemptor, under_cap(option, cap));
    }
    if (permits->preemptor.count == 0)
        return NULL;

    for (size_t index = 1; index < permits->preemptor.count; index++)
        permits->preemptor.items[index - 1].alternative = &permits->preemptor.items[index];
    return permits->preemptor.items;
}
