#include "scheduler/core/preempt_state.h"

#include "base/util/memory.h"
#include "scheduler/core/preempt.h"

struct preemption_state *preemption_create(const struct policy *policy)
{
    if (!policy_preempts(policy) && !policy_reclaims(policy) &&
        !accounts_use_nominal_quotas(&policy->accounts))
        return NULL;

    struct preemption_state *state = memory_zeroed(1, sizeof *state);
    preempt_rights_init(&state->rights, policy);
    state->lowest_standing = INT64_MAX;
    state->retry_at = NEVER;

    state->reclaims = policy_reclaims(policy);
    if (state->reclaims)
        guarantees_init(&state->guarantees, &policy->accounts);
    state->cohorts = cohort_state_create(&policy->accounts);
    return state;
}

void preemption_destroy(struct preemption_state *state)
{
    if (!state)
        return;

    for (size_t index = 0; index < state->reaches.count; index++)
        reach_destroy(state->reaches.items[index]);
    array_free(&state->reaches);
    preempt_rights_free(&state->rights);

    guarantees_free(&state->guarantees);
    reclaimable_free(&state->reclaimable);
    cohort_state_destroy(state->cohorts);
    grace_free(&state->grace);

    array_free(&state->failures);
    array_free(&state->candidates);
    overlay_free(&state->room);
    free(state);
}

void preemption_note_start(struct scheduler *scheduler, struct running_job *job)
{
    struct preemption_state *state = scheduler->preemption;
    const struct shape *shape = scheduler_original_of(scheduler, job->ticket);
    state->job_changes++;
    job->is_victim = false;
    job->evicted_as_of = 0;

    for (const struct shape *part = shape; part; part = part->alternative)
        state->lowest_standing = min_i64(state->lowest_standing, standing_of(&state->rights, part));
    for (size_t index = 0; index < state->reaches.count; index++)
        reach_add_job(state->reaches.items[index], job);
    if (state->reclaims)
        guarantees_count(&state->guarantees, shape, 1);
}

static void leave_reaches(struct preemption_state *state, const struct running_job *job)
{
    state->job_changes++;
    for (size_t index = 0; index < state->reaches.count; index++)
        reach_remove_job(state->reaches.items[index], job);
}

// What a job holds counts against its account's guarantee only until it is chosen as a victim.
static void leave_guarantees(struct scheduler *scheduler, const struct running_job *job)
{
    struct preemption_state *state = scheduler->preemption;
    if (state->reclaims && job->evict_at == NEVER)
        guarantees_count(&state->guarantees, scheduler_original_of(scheduler, job->ticket), -1);
}

void preemption_note_stop(struct scheduler *scheduler, struct running_job *job, int64_t now)
{
    leave_reaches(scheduler->preemption, job);
    leave_guarantees(scheduler, job);
    if (scheduler->preemption->cohorts)
        cohort_note_stop(scheduler, job);
    grace_note_stop(scheduler, job, now);
}

static void give_grace(struct scheduler *scheduler, struct running_job *job, int64_t evict_at)
{
    leave_reaches(scheduler->preemption, job);
    leave_guarantees(scheduler, job);
    grace_add_victim(scheduler, job, evict_at);
}

void preemption_carry_over(struct scheduler *to, const struct scheduler *from)
{
    for (size_t index = 0; index < from->running.count; index++) {
        const struct running_job *old = from->running.items[index];
        struct running_job *job = to->running_by_ticket.items[old->ticket];
        if (old->evict_at != NEVER)
            give_grace(to, job, old->evict_at);
        if (old->awaits_room)
            grace_add_preemptor(to, job);
    }
    to->preemption->retry_at = from->preemption->retry_at;
}

bool preemption_begin_pass(struct scheduler *scheduler)
{
    struct preemption_state *state = scheduler->preemption;
    bool is_retry_due = state->retry_at <= scheduler->pass.now;
    if (is_retry_due)
        state->retry_at = NEVER;

    bool has_grace_moved = grace_catch_up(scheduler);
    if (has_grace_moved && state->cohorts)
        state->cohorts->openings++;
    return is_retry_due || has_grace_moved;
}

int64_t preemption_next_time(const struct scheduler *scheduler)
{
    return min_i64(scheduler->preemption->retry_at, grace_next_time(scheduler));
}

const struct shape *running_part(const struct scheduler *scheduler, const struct running_job *job)
{
    const struct shape *shape = queue_shape_of(&scheduler->queue, job->ticket);
    if (!shape->alternative)
        return shape;
    return shape_part(shape, job->allocation.nodes.items[0].part);
}

void preemption_note_allocated(const struct scheduler *scheduler, struct running_job *job)
{
    job->part = running_part(scheduler, job);
    job->standing = standing_of(&scheduler->preemption->rights, job->part);
    if (job->part->charges)
        cohorts_count(&scheduler->preemption->cohorts->table, job->part->charges, 1);

    // Even with a `min_runtime` of 0, a job is not evicted at the very instant of its start.
    struct victim_terms terms = victim_terms_of(&scheduler->policy, job->part);
    if (terms.mode == PREEMPT_MODE_OFF || terms.min_runtime == NEVER)
        job->safe_until = NEVER;
    else
        job->safe_until = job->started + max_i64(terms.min_runtime - job->prior_runtime, 1);
}

// What an eviction would lose: the job's size, times how long it has run since its last checkpoint.
static wide_int unsaved_work(const struct shape *shape, int64_t time_run)
{
    int64_t checkpoint_period = shape->attrs.checkpoint.every + shape->attrs.checkpoint.cost;
    if (checkpoint_period > 0)
        time_run %= checkpoint_period;
    return (wide_int)shape->dominant_share * time_run;
}

struct victim victim_of(const struct scheduler *scheduler, const struct running_job *job)
{
    struct shape *shape = queue_shape_of(&scheduler->queue, job->ticket);
    int64_t started = job->started - job->prior_runtime;
    return (struct victim){.ticket = job->ticket,
                           .sequence = queue_sequence_of(&scheduler->queue, job->ticket),
                           .started = started,
                           .shape = shape_original(shape),
                           .allocation = &job->allocation,
                           .work = unsaved_work(shape, scheduler->pass.now - started)};
}

void preemption_retry_at(struct scheduler *scheduler, int64_t time)
{
    // By priority, only the first job of Slurm's main pass preempts, so a plain pass is enough. In
    // other cases the time counts as an event, which also brings backfill on.
    struct preemption_state *state = scheduler->preemption;
    if (preempts_by(&scheduler->policy, PREEMPT_BY_PRIORITY) && !state->reclaims)
        pass_set_next_time(&scheduler->pass, min_i64(pass_next_time(&scheduler->pass), time));
    else
        state->retry_at = min_i64(state->retry_at, time);
}

static struct overlay *open_nodes_of(struct scheduler *scheduler, const struct avail_view *view)
{
    struct overlay *room = &scheduler->preemption->room;
    overlay_begin(room, &scheduler->nodes.free);
    close_nodes_as_in(room, view);
    return room;
}

const struct avail_view *preemption_room(struct scheduler *scheduler, const struct avail_view *view)
{
    struct overlay *room = open_nodes_of(scheduler, view);
    grace_show_future(scheduler, room);
    return &room->view;
}

static struct running_job *job_of(const struct scheduler *scheduler, const struct victim *victim)
{
    return scheduler->running_by_ticket.items[victim->ticket];
}

static struct victim_terms terms_of(const struct scheduler *scheduler, const struct victim *victim)
{
    return victim_terms_of(&scheduler->policy, running_part(scheduler, job_of(scheduler, victim)));
}

// Such a job tries again under its next variant, so that no victim goes for a start that
// maintenance would then forbid.
static bool changes_variant_in_grace(const struct scheduler *scheduler, uint32_t ticket)
{
    const struct heap *timers = &scheduler->variants.timers;
    if (ticket >= timers->positions.count || timers->positions.items[ticket] == NO_INDEX)
        return false;

    int64_t time_left =
        timers->entries.items[timers->positions.items[ticket]].key - scheduler->pass.now;
    const victim_list *candidates = &scheduler->preemption->candidates;
    for (size_t index = 0; index < candidates->count; index++) {
        const struct victim *victim = &candidates->items[index];
        if (victim->is_chosen && terms_of(scheduler, victim).grace >= max_i64(time_left, 1))
            return true;
    }
    return false;
}

static void evict_chosen(struct scheduler *scheduler)
{
    const victim_list *candidates = &scheduler->preemption->candidates;
    for (size_t index = 0; index < candidates->count; index++) {
        const struct victim *victim = &candidates->items[index];
        if (!victim->is_chosen)
            continue;

        struct victim_terms terms = terms_of(scheduler, victim);
        job_of(scheduler, victim)->is_victim = true;
        if (terms.grace > 0)
            give_grace(scheduler, job_of(scheduler, victim), scheduler->pass.now + terms.grace);
        else
            scheduler_evict(scheduler, victim->ticket, terms.mode);
    }
}

bool preemption_take_room(struct scheduler *scheduler, uint32_t ticket,
                          const struct avail_view *view, int64_t above_tier)
{
    if (changes_variant_in_grace(scheduler, ticket))
        return false;
    evict_chosen(scheduler);

    const struct avail_view *open = &open_nodes_of(scheduler, view)->view;
    if (grace_is_running(scheduler)) {
        struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
        const struct shape *fitting = fit_search(&scheduler->fitter, shape, open);
        if (!fitting || fitting->partition.tier <= above_tier) {
            grace_promise_room(scheduler, ticket, open);
            return true;
        }
    }

    pass_start(&scheduler->pass, ticket, open);
    return true;
}

size_t pass_eviction_count(const struct pass *pass)
{
    return pass->scheduler->decisions.evictions.count;
}
