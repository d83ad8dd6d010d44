// Preemption: a job that does not fit may evict running jobs of a lower standing.
//
// Most tries fail, and a job's reach (preempt_reach.h) tells so at once. Only for the others are
// the running jobs looked through, for the candidates among which victims.h chooses.
#include "scheduler/core/preempt.h"

#include "base/util/memory.h"
#include "base/util/sort.h"
#include "scheduler/core/preempt_state.h"

enum {
    // Each reach costs something at every start, and a trace can have thousands of priorities.
    MAX_REACHES = 32,

    // By priority, few jobs try to preempt. To look through so many running jobs is then cheaper.
    FEW_JOBS = 64,
};

// Whether there is no job that this standing is above, by a look at no job.
static bool is_lowest(const struct scheduler *scheduler, int64_t standing)
{
    if (standing == NO_STANDING)
        return true;
    if (preempts_by(&scheduler->policy, PREEMPT_BY_QOS))
        return false;
    return standing <= scheduler->preemption->lowest_standing;
}

// With ageing, whom a job may evict also depends on its place in the queue.
static bool depends_on_place(const struct policy *policy)
{
    return preempts_by(policy, PREEMPT_BY_PRIORITY) && policy->ageing != 0;
}

// NULL if there is none, and none is worth making.
static struct reach *reach_of(struct scheduler *scheduler, int64_t standing)
{
    struct preemption_state *state = scheduler->preemption;
    for (size_t index = 0; index < state->reaches.count; index++) {
        if (state->reaches.items[index]->standing == standing)
            return state->reaches.items[index];
    }

    const struct policy *policy = &scheduler->policy;
    bool has_few_jobs = scheduler->running.count <= FEW_JOBS && !policy->checks_caches;
    if (state->reaches.count == MAX_REACHES || depends_on_place(policy) ||
        (preempts_by(policy, PREEMPT_BY_PRIORITY) && has_few_jobs))
        return NULL;

    struct reach *reach = reach_create(scheduler, standing);
    array_push(&state->reaches, reach);
    return reach;
}

static bool has_bundles(const struct shape *shape)
{
    for (const struct shape *option = shape; option; option = option->alternative) {
        if (shape_is_placed_by_fit(option))
            return true;
    }
    return false;
}

// For the alternatives of the shape that have the standing of `option`.
static bool might_fit(struct scheduler *scheduler, const struct shape *shape,
                      const struct shape *option, const struct avail_view *view)
{
    int64_t standing = standing_of(&scheduler->preemption->rights, option);
    if (is_lowest(scheduler, standing))
        return false;

    struct reach *reach = has_bundles(shape) ? NULL : reach_of(scheduler, standing);
    if (!reach || reach_holds(reach, scheduler, shape, view))
        return true;

    preemption_retry_at(scheduler, reach_next_growth(reach));
    return false;
}

static bool might_preempt(struct scheduler *scheduler, const struct shape *shape,
                          const struct avail_view *view)
{
    if (!policy_preempts(&scheduler->policy) || shape->attrs.never_preempts)
        return false;

    for (const struct shape *option = shape; option; option = option->alternative) {
        if (might_fit(scheduler, shape, option, view))
            return permits_shape_to_preempt_for(scheduler, shape) != NULL;
    }
    return false;
}

bool pass_might_preempt(struct pass *pass, struct shape *shape)
{
    return might_preempt(pass->scheduler, shape, &pass->nodes->free);
}

bool pass_could_preempt(const struct pass *pass, const struct shape *shape,
                        const struct shape *other)
{
    const struct preempt_rights *rights = &pass->scheduler->preemption->rights;
    if (shape->attrs.never_preempts ||
        !standing_is_above(rights, standing_of(rights, shape), other))
        return false;
    return victim_terms_of(pass->policy, other).mode != PREEMPT_MODE_OFF;
}

// Candidates.

// Lists the jobs that `option`, a part of the newcomer, may evict now. Returns when the next one
// will have run for long enough to join them, or NEVER.
static int64_t list_candidates(struct scheduler *scheduler, uint32_t newcomer,
                               const struct shape *option)
{
    struct preemption_state *state = scheduler->preemption;
    int64_t standing = standing_of(&state->rights, option);
    bool is_by_qos = preempts_by(&scheduler->policy, PREEMPT_BY_QOS);
    bool must_precede = depends_on_place(&scheduler->policy);
    int64_t next_candidate_at = NEVER;

    state->candidates.count = 0;
    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        bool is_below = is_by_qos ? standing_is_above(&state->rights, standing, job->part)
                                  : job->standing < standing;
        if (!is_below)
            continue;

        // An old job of low priority can rank ahead of the newcomer. Once evicted it would be
        // served first, and the two would take turns for ever.
        if (must_precede && !queue_precedes(&scheduler->queue, newcomer, job->ticket))
            continue;

        int64_t evictable_from = running_evictable_from(job);
        if (evictable_from > scheduler->pass.now) {
            next_candidate_at = min_i64(next_candidate_at, evictable_from);
            continue;
        }

        struct victim candidate = victim_of(scheduler, job);
        candidate.importance = is_by_qos ? job->part->accounting.qos->priority : job->standing;
        array_push(&state->candidates, candidate);
    }
    return next_candidate_at;
}

static int by_latest_start(const void *left, const void *right)
{
    const struct victim *a = left;
    const struct victim *b = right;
    if (a->started != b->started)
        return compare_i64(b->started, a->started);
    return compare_i64((int64_t)b->sequence, (int64_t)a->sequence);
}

// A victim that was left with a claim would evict its preemptor in turn, for ever. So of an account
// that reclaims, only so many jobs stay candidates as it could lose all together, the youngest
// first.
static void keep_to_guarantees(struct preemption_state *state, const struct shape *preemptor)
{
    victim_list *candidates = &state->candidates;
    array_sort(candidates, by_latest_start);

    size_t kept = 0;
    for (size_t index = 0; index < candidates->count; index++) {
        struct victim victim = candidates->items[index];
        if (!guarantees_allow_preemption(&state->guarantees, preemptor, victim.shape))
            continue;

        guarantees_count(&state->guarantees, victim.shape, -1);
        candidates->items[kept] = victim;
        kept++;
    }

    candidates->count = kept;
    for (size_t index = 0; index < kept; index++)
        guarantees_count(&state->guarantees, candidates->items[index].shape, 1);
}

// The search.

// Chooses victims so that `option` fits. By priority, all its later alternatives are tried with it.
static bool choose_victims(struct scheduler *scheduler, const struct shape *option,
                           const struct avail_view *room)
{
    struct preemption_state *state = scheduler->preemption;
    if (state->reclaims)
        keep_to_guarantees(state, option);

    struct victim_choice choice = {.shape = option,
                                   .room = room,
                                   .candidates = &state->candidates,
                                   .fitter = &scheduler->fitter,
                                   .overlay = &scheduler->overlay};
    if (preempts_by(&scheduler->policy, PREEMPT_BY_PRIORITY)) {
        if (scheduler->policy.preemption.victims == VICTIMS_KUBERNETES)
            return victims_choose_by_node(&choice);
        return victims_choose_cheapest(&choice);
    }

    struct shape alone = *option;
    alone.alternative = NULL;
    choice.shape = &alone;
    if (shape_is_placed_by_fit(option))
        return victims_choose_cheapest(&choice);
    return victims_choose_in_order(&choice);
}

// `retry_at` gets the time at which another job will be a candidate.
static bool search(struct scheduler *scheduler, uint32_t ticket, const struct avail_view *view,
                   int64_t *retry_at)
{
    const struct shape *shape =
        permits_shape_to_preempt_for(scheduler, queue_shape_of(&scheduler->queue, ticket));
    *retry_at = NEVER;
    if (!shape || shape->attrs.never_preempts)
        return false;

    const struct avail_view *room = preemption_room(scheduler, view);

    // The victims of other jobs may leave enough behind.
    scheduler->preemption->candidates.count = 0;
    if (grace_is_running(scheduler) && fit_scan(&scheduler->fitter, shape, room))
        return true;

    for (const struct shape *option = shape; option; option = option->alternative) {
        *retry_at = min_i64(*retry_at, list_candidates(scheduler, ticket, option));
        if (choose_victims(scheduler, option, room))
            return true;
        if (preempts_by(&scheduler->policy, PREEMPT_BY_PRIORITY))
            break;
    }
    return false;
}

static struct failed_search *last_failure_of(struct preemption_state *state,
                                             const struct shape *shape)
{
    while (state->failures.count <= shape->number)
        array_push(&state->failures, (struct failed_search){0});
    return &state->failures.items[shape->number];
}

// Remembers a failure, unless closed nodes or limits may have caused it.
static bool search_once(struct scheduler *scheduler, uint32_t ticket, const struct avail_view *view)
{
    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    struct failed_search *last = last_failure_of(scheduler->preemption, shape);
    struct failed_search attempt = {.as_of = preemption_changes(scheduler),
                                    .sequence = queue_sequence_of(&scheduler->queue, ticket),
                                    .until = last->until};

    bool is_same_try = !depends_on_place(&scheduler->policy) || last->sequence == attempt.sequence;
    bool must_fail =
        is_same_try && last->as_of == attempt.as_of && scheduler->pass.now < last->until;
    bool has_room = false;
    if (!must_fail || scheduler->policy.checks_caches) {
        has_room = search(scheduler, ticket, view, &attempt.until);
        if (!has_room && !view->overrides && !permits_are_narrow(scheduler, shape))
            *last = attempt;
    }
    INVARIANT(!(must_fail && has_room));

    preemption_retry_at(scheduler, attempt.until);
    return has_room;
}

// What a reach rules out must be just what a search would not find.
static void check_cannot_preempt(struct scheduler *scheduler, uint32_t ticket,
                                 const struct avail_view *view)
{
    if (!policy_preempts(&scheduler->policy) || grace_is_running(scheduler))
        return;

    int64_t retry_at;
    bool has_room = search(scheduler, ticket, view, &retry_at);
    INVARIANT(!has_room);
}

bool pass_preempt_in(struct pass *pass, uint32_t ticket, const struct avail_view *view)
{
    struct scheduler *scheduler = pass->scheduler;
    if (!might_preempt(scheduler, queue_shape_of(pass->queue, ticket), view)) {
        if (pass->policy->checks_caches)
            check_cannot_preempt(scheduler, ticket, view);
        return false;
    }

    if (!search_once(scheduler, ticket, view))
        return false;
    return preemption_take_room(scheduler, ticket, view, NO_STANDING);
}

bool pass_preempt_for_higher_tier(struct pass *pass, uint32_t ticket, const struct avail_view *view)
{
    struct scheduler *scheduler = pass->scheduler;
    struct shape *shape = queue_shape_of(pass->queue, ticket);
    if (!shape->alternative || shape->attrs.never_preempts ||
        !preempts_by(pass->policy, PREEMPT_BY_TIER))
        return false;

    // The alternatives are in order of tier.
    const struct shape *fitting = fit_search(pass->fitter, shape, view);
    int64_t tier = fitting ? fitting->partition.tier : INT64_MAX;
    for (const struct shape *option = permits_shape_to_preempt_for(scheduler, shape);
         option && option->partition.tier > tier; option = option->alternative) {
        if (!might_fit(scheduler, shape, option, view))
            continue;

        // The victims of other jobs may leave enough behind.
        struct shape alone = *option;
        alone.alternative = NULL;
        const struct avail_view *room = preemption_room(scheduler, view);
        list_candidates(scheduler, ticket, option);
        if (fit_scan(pass->fitter, &alone, room) || choose_victims(scheduler, option, room))
            return preemption_take_room(scheduler, ticket, view, tier);
    }
    return false;
}

bool pass_preempt(struct pass *pass, uint32_t ticket)
{
    return pass_preempt_in(pass, ticket, &pass->nodes->free);
}
