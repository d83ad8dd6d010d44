#include "scheduler/core/preempt_reach.h"

#include "base/util/memory.h"
#include "scheduler/core/preempt_state.h"

struct reach *reach_create(const struct scheduler *scheduler, int64_t standing)
{
    struct reach *reach = memory_zeroed(1, sizeof *reach);
    reach->standing = standing;
    nodes_init(&reach->nodes, &scheduler->catalog, false);
    nodes_copy_presences(&reach->nodes, &scheduler->nodes);
    reach->nodes.checks_caches = scheduler->nodes.checks_caches;
    fitter_init(&reach->fitter, &reach->nodes);

    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        if (job->evict_at == NEVER)
            reach_add_job(reach, job);
    }
    return reach;
}

void reach_destroy(struct reach *reach)
{
    for (size_t index = 0; index < reach->copies.count; index++)
        shape_free_caches(reach->copies.items[index]);
    array_free(&reach->copies);
    array_free(&reach->is_taken);
    heap_free(&reach->due);

    overlay_free(&reach->open_nodes);
    fitter_free(&reach->fitter);
    nodes_free(&reach->nodes);
    arena_free(&reach->arena);
    free(reach);
}

void reach_add_job(struct reach *reach, const struct running_job *job)
{
    while (reach->is_taken.count <= job->ticket)
        array_push(&reach->is_taken, false);
    heap_set(&reach->due, job->ticket, HEAP_KEY_MIN, job->ticket);
}

static void set_taken(struct reach *reach, const struct running_job *job, bool is_taken)
{
    if (job->ticket >= reach->is_taken.count || reach->is_taken.items[job->ticket] == is_taken)
        return;
    reach->is_taken.items[job->ticket] = is_taken;

    for (size_t index = 0; index < job->allocation.nodes.count; index++) {
        const struct node_alloc *alloc = &job->allocation.nodes.items[index];
        if (is_taken)
            nodes_take(&reach->nodes, alloc, job->planned_end);
        else
            nodes_release(&reach->nodes, alloc, job->planned_end);
    }
}

void reach_remove_job(struct reach *reach, const struct running_job *job)
{
    heap_remove(&reach->due, job->ticket);
    set_taken(reach, job, false);
}

// From when the job is within the reach; or NEVER.
static int64_t within_reach_from(const struct reach *reach, const struct scheduler *scheduler,
                                 const struct running_job *job)
{
    const struct preempt_rights *rights = &scheduler->preemption->rights;
    if (!standing_is_above(rights, reach->standing, running_part(scheduler, job)))
        return NEVER;

    // A reach may be too large. One that waited out the instant of each start would ask for a
    // further pass after each. By priority that pass is part of the rule.
    int64_t from = running_evictable_from(job);
    if (from == job->started + 1 && !preempts_by(&scheduler->policy, PREEMPT_BY_PRIORITY))
        return job->started;
    return from;
}

static void catch_up(struct reach *reach, const struct scheduler *scheduler)
{
    int64_t now = scheduler->pass.now;
    while (heap_min_key(&reach->due) <= now) {
        uint32_t ticket = heap_pop(&reach->due).item;
        const struct running_job *job = scheduler->running_by_ticket.items[ticket];
        int64_t from = within_reach_from(reach, scheduler, job);
        set_taken(reach, job, from > now);
        if (from > now && from != NEVER)
            heap_set(&reach->due, ticket, from, ticket);
    }

    const struct nodes *nodes = &scheduler->nodes;
    if (reach->state_changes == nodes->state_changes)
        return;

    reach->state_changes = nodes->state_changes;
    struct node_changes changes = nodes_changed_since(nodes, reach->as_of);
    for (uint32_t node; node_changes_next(&changes, &node);) {
        nodes_set_state(&reach->nodes, node, nodes->states[node]);
        nodes_set_presence(&reach->nodes, node, nodes->presences[node]);
    }
    reach->as_of = nodes->log_end;
}

// Copies the alternatives of the reach's standing, from this one on.
static struct shape *copy_alternatives(struct reach *reach, const struct preempt_rights *rights,
                                       const struct shape *option)
{
    while (option && standing_of(rights, option) != reach->standing)
        option = option->alternative;
    if (!option)
        return NULL;

    struct shape copy = shape_copy_part(option);
    copy.limits = NULL;
    copy.alternative = copy_alternatives(reach, rights, option->alternative);
    shape_set_min_total(&copy);
    return arena_copy(&reach->arena, &copy, sizeof copy);
}

bool reach_holds(struct reach *reach, const struct scheduler *scheduler, const struct shape *shape,
                 const struct avail_view *view)
{
    catch_up(reach, scheduler);
    if (!shape_is_within_totals(shape, &reach->nodes.free))
        return false;

    while (reach->copies.count <= shape->number)
        array_push(&reach->copies, NULL);
    struct shape **copy = &reach->copies.items[shape->number];
    if (!*copy)
        *copy = copy_alternatives(reach, &scheduler->preemption->rights, shape);

    INVARIANT(*copy);
    if (!shape_fits(&reach->fitter, *copy, &reach->nodes.free))
        return false;
    if (!view->overrides)
        return true;

    overlay_begin(&reach->open_nodes, &reach->nodes.free);
    close_nodes_as_in(&reach->open_nodes, view);
    return shape_fits(&reach->fitter, *copy, &reach->open_nodes.view);
}
