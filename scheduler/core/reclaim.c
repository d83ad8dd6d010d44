// Reclaiming: a job within the guarantee of its account evicts jobs of accounts that borrow.
//
// A claim that cannot be met is tried again after every event. So the tests that rule one out come
// in order of their cost, and the search of reclaim_borrowers.h comes last.
#include "base/util/memory.h"
#include "scheduler/core/preempt.h"
#include "scheduler/core/preempt_state.h"
#include "scheduler/nodes/shape_key.h"

bool pass_may_reclaim(const struct pass *pass)
{
    return pass->scheduler->preemption && pass->scheduler->preemption->reclaims;
}

static uint32_t claiming_account_for(const struct scheduler *scheduler, const struct shape *shape)
{
    struct shape *original = shape_original(scheduler_shape_at(scheduler, shape->number));
    return guarantees_claiming_account(&scheduler->preemption->guarantees, original);
}

bool pass_has_claim(const struct pass *pass, const struct shape *shape)
{
    return claiming_account_for(pass->scheduler, shape) != NO_INDEX;
}

static bool is_bounded_by_gpus(const struct scheduler *scheduler, const struct shape *shape)
{
    return shape->gpus > 0 && !shape_next_part(shape) && !grace_is_running(scheduler);
}

// Most claims that fail do so because too little has been borrowed, which needs no look at a job.
static bool might_get_enough_gpus(struct scheduler *scheduler, const struct shape *shape)
{
    if (!is_bounded_by_gpus(scheduler, shape))
        return true;

    struct preemption_state *state = scheduler->preemption;
    struct gpu_prospect *prospect = &state->gpu_prospect;
    const struct nodes *nodes = &scheduler->nodes;
    if (prospect->as_of != preemption_changes(scheduler)) {
        *prospect = (struct gpu_prospect){.reclaimable =
                                              guarantees_most_reclaimable_gpus(&state->guarantees),
                                          .as_of = preemption_changes(scheduler)};
        for (uint32_t node = 0; nodes->free.gpus > 0 && node < nodes->count; node++)
            prospect->most_free_on_a_node =
                max_i64(prospect->most_free_on_a_node, avail_free_gpus(&nodes->avail[node]));
    }

    int64_t most_nodes = min_i64(shape->tasks, nodes->count);
    int64_t free = min_i64(nodes->free.gpus, most_nodes * prospect->most_free_on_a_node);
    return shape->min_total.gpus - free <= prospect->reclaimable;
}

void reclaimable_free(struct reclaimable *reclaimable)
{
    borrowers_free(&reclaimable->borrowers);
    overlay_free(&reclaimable->overlay);
    array_free(&reclaimable->failed_claims);
}

// It is made once for all the jobs that try to reclaim while nothing changes.
static struct reclaimable *update_reclaimable(struct scheduler *scheduler)
{
    struct preemption_state *state = scheduler->preemption;
    struct reclaimable *reclaimable = &state->reclaimable;
    int64_t now = scheduler->pass.now;
    if (reclaimable->now == now && reclaimable->as_of == preemption_changes(scheduler))
        return reclaimable;

    reclaimable->now = now;
    reclaimable->as_of = preemption_changes(scheduler);
    reclaimable->next_borrower_at = NEVER;
    reclaimable->failed_claims.count = 0;
    borrowers_begin(&reclaimable->borrowers);
    overlay_begin(&reclaimable->overlay, &scheduler->nodes.free);
    grace_show_future(scheduler, &reclaimable->overlay);

    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        const struct shape *shape = scheduler_original_of(scheduler, job->ticket);
        if (!guarantees_might_allow_reclaim(&state->guarantees, shape))
            continue;

        int64_t evictable_from = running_evictable_from(job);
        if (evictable_from > now) {
            reclaimable->next_borrower_at = min_i64(reclaimable->next_borrower_at, evictable_from);
            continue;
        }

        add_to_open_nodes(&reclaimable->overlay, &job->allocation, 1);
        array_push(&reclaimable->borrowers.jobs, victim_of(scheduler, job));
    }
    return reclaimable;
}

// As might_get_enough_gpus, but without the free GPUs on nodes that the shape could not use even
// with all borrowers gone. On a busy cluster that is most of them.
static bool might_get_enough_usable_gpus(const struct scheduler *scheduler,
                                         const struct shape *shape)
{
    if (!is_bounded_by_gpus(scheduler, shape))
        return true;

    const struct preemption_state *state = scheduler->preemption;
    int64_t lacking = shape->min_total.gpus;
    for (uint32_t node = 0; node < scheduler->nodes.count; node++) {
        const struct node_avail *now = &scheduler->nodes.avail[node];
        if (now->max_task_gpus > 0 &&
            avail_slots(view_node(&state->reclaimable.overlay.view, node), shape) > 0)
            lacking -= avail_free_gpus(now);
    }
    return lacking <= state->gpu_prospect.reclaimable;
}

// Whether the one shape asks for just what the other does, or else for more CPUs or memory.
static bool asks_for_as_much(const struct shape *a, const struct shape *b)
{
    if (a == b)
        return true;
    if (shape_next_part(a) || shape_next_part(b) || a->strategy != b->strategy)
        return false;

    return shapes_differ_only_in_size(a, b) && a->cpus >= b->cpus && a->memory >= b->memory;
}

static bool has_lesser_claim_failed(const struct reclaimable *reclaimable, struct claim claim)
{
    for (size_t index = 0; index < reclaimable->failed_claims.count; index++) {
        struct claim failed = reclaimable->failed_claims.items[index];
        if (failed.claiming_account == claim.claiming_account &&
            asks_for_as_much(claim.shape, failed.shape))
            return true;
    }
    return false;
}

// Leaves the victims in the state's `candidates`.
static bool search_for_room(struct scheduler *scheduler, struct claim claim)
{
    struct preemption_state *state = scheduler->preemption;
    struct reclaimable *reclaimable = update_reclaimable(scheduler);
    if (has_lesser_claim_failed(reclaimable, claim))
        return false;

    struct victim_choice choice = {.shape = claim.shape,
                                   .room = preemption_room(scheduler, &scheduler->nodes.free),
                                   .candidates = &state->candidates,
                                   .fitter = &scheduler->fitter,
                                   .overlay = &scheduler->overlay};

    // The victims of other jobs may leave enough behind.
    state->candidates.count = 0;
    if (grace_is_running(scheduler) && fit_scan(&scheduler->fitter, claim.shape, choice.room))
        return true;

    bool might_fit = might_get_enough_usable_gpus(scheduler, claim.shape) &&
                     fit_scan(&scheduler->fitter, claim.shape, &reclaimable->overlay.view);
    if ((might_fit || scheduler->policy.checks_caches) &&
        borrowers_choose(&reclaimable->borrowers, &state->guarantees, claim.claiming_account,
                         &choice)) {
        INVARIANT(might_fit || shape_is_placed_by_fit(claim.shape));
        return true;
    }

    // A copy under a cap does not last.
    if (claim.shape != scheduler->permits.preemptor.items)
        array_push(&reclaimable->failed_claims, claim);
    return false;
}

bool pass_reclaim(struct pass *pass, uint32_t ticket)
{
    struct scheduler *scheduler = pass->scheduler;
    const struct shape *shape = queue_shape_of(pass->queue, ticket);
    struct claim claim = {.shape = permits_shape_to_preempt_for(scheduler, shape),
                          .claiming_account = claiming_account_for(scheduler, shape)};
    if (!claim.shape)
        return false;

    if (!might_get_enough_gpus(scheduler, shape)) {
        if (pass->policy->checks_caches) {
            bool has_room = search_for_room(scheduler, claim);
            INVARIANT(!has_room);
        }
        return false;
    }

    if (!search_for_room(scheduler, claim)) {
        preemption_retry_at(scheduler, scheduler->preemption->reclaimable.next_borrower_at);
        return false;
    }
    return preemption_take_room(scheduler, ticket, &pass->nodes->free, NO_STANDING);
}
