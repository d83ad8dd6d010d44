// Reclaiming: a job within the guarantee of its account evicts jobs of accounts that borrow.
//
// Whether a job is a borrower depends on which other jobs of its account are evicted. The cheapest
// set of victims is tried first, since it seldom takes too much from one account. If it does,
// victims are gathered node by node, and each is counted off its account as it is chosen.
#include "base/util/memory.h"
#include "scheduler/core/preempt.h"
#include "scheduler/core/preempt_state.h"

struct reclaim_search {
    struct scheduler *scheduler;
    struct guarantees *guarantees;
    struct victim_choice choice;
    uint32_t claimant;
    enum cut cut;
};

bool pass_may_reclaim(const struct pass *pass)
{
    return pass->scheduler->preemption && pass->scheduler->preemption->reclaims;
}

static uint32_t claimant_for(const struct scheduler *scheduler, const struct shape *shape)
{
    const struct shape *original = shape->original ? shape->original : shape;
    return guarantees_claimant(&scheduler->preemption->guarantees, original);
}

bool pass_has_claim(const struct pass *pass, const struct shape *shape)
{
    return claimant_for(pass->scheduler, shape) != NO_INDEX;
}

// Most claims that fail do so because too little has been borrowed, which needs no look at a job.
static bool might_get_enough_gpus(struct scheduler *scheduler, const struct shape *shape)
{
    if (grace_is_running(scheduler) || shape_next_part(shape))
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

// It is made once for all the jobs that try to reclaim, and rules out most of those that would
// fail.
static const struct reclaimable *update_reclaimable(struct scheduler *scheduler)
{
    struct preemption_state *state = scheduler->preemption;
    struct reclaimable *reclaimable = &state->reclaimable;
    int64_t now = scheduler->pass.now;
    if (reclaimable->as_of == preemption_changes(scheduler) && now < reclaimable->until)
        return reclaimable;

    reclaimable->as_of = preemption_changes(scheduler);
    reclaimable->until = NEVER;
    overlay_begin(&reclaimable->overlay, &scheduler->nodes.free);
    grace_show_future(scheduler, &reclaimable->overlay);

    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        const struct shape *shape = scheduler_original_of(scheduler, job->ticket);
        if (!guarantees_might_allow_reclaim(&state->guarantees, shape))
            continue;

        int64_t evictable_from = running_evictable_from(scheduler, job);
        if (evictable_from <= now)
            add_to_open_nodes(&reclaimable->overlay, &job->allocation, 1);
        else
            reclaimable->until = min_i64(reclaimable->until, evictable_from);
    }
    return reclaimable;
}

static bool is_borrower(const struct reclaim_search *search, const struct shape *victim)
{
    return guarantees_allow_reclaim(search->guarantees, search->claimant, victim, search->cut);
}

// Lists the jobs of which each could be evicted by itself.
static void list_borrowers(const struct reclaim_search *search)
{
    const struct scheduler *scheduler = search->scheduler;
    victim_list *candidates = search->choice.candidates;
    candidates->count = 0;
    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        if (is_borrower(search, scheduler_original_of(scheduler, job->ticket)) &&
            running_evictable_from(scheduler, job) <= scheduler->pass.now)
            array_push(candidates, victim_of(scheduler, job));
    }
}

// Counts the chosen among the first `count` candidates towards their accounts again.
static void count_chosen_again(const struct reclaim_search *search, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const struct victim *victim = &search->choice.candidates->items[index];
        if (victim->is_chosen)
            guarantees_count(search->guarantees, victim->shape, 1);
    }
}

// Whether each victim is still a borrower once those before it are gone.
static bool are_all_borrowers(const struct reclaim_search *search)
{
    const victim_list *candidates = search->choice.candidates;
    size_t passed = 0;
    for (; passed < candidates->count; passed++) {
        const struct victim *victim = &candidates->items[passed];
        if (!victim->is_chosen)
            continue;
        if (!is_borrower(search, victim->shape))
            break;
        guarantees_count(search->guarantees, victim->shape, -1);
    }

    count_chosen_again(search, passed);
    return passed == candidates->count;
}

// Node by node.

// The candidates on one node, the cheapest first.
struct node_borrowers {
    const struct victim_on_node *entries;
    size_t count;
};

static void set_evicted(const struct reclaim_search *search, uint32_t index, bool is_evicted)
{
    const struct victim *victim = &search->choice.candidates->items[index];
    guarantees_count(search->guarantees, victim->shape, is_evicted ? -1 : 1);
    victims_set_chosen(&search->choice, index, is_evicted);
}

// Chooses victims on the node that give the job more slots there, or else none. It spares at once
// those that turn out to be of no use, since their accounts may have to give up a job elsewhere.
static bool gain_slots(const struct reclaim_search *search, struct node_borrowers on_node)
{
    const struct victim_choice *choice = &search->choice;
    uint32_t node = on_node.entries[0].node;
    int64_t aim = victims_next_useful_slots(choice, node);

    number_list added = {0};
    for (size_t next = 0; next < on_node.count && victims_slots_on(choice, node) < aim; next++) {
        uint32_t index = on_node.entries[next].victim;
        const struct victim *victim = &choice->candidates->items[index];
        if (!victim->is_chosen && is_borrower(search, victim->shape)) {
            set_evicted(search, index, true);
            array_push(&added, index);
        }
    }

    bool has_gained = victims_slots_on(choice, node) >= aim;
    while (added.count > 0) {
        uint32_t index = array_pop(&added);
        set_evicted(search, index, false);
        if (has_gained && victims_slots_on(choice, node) < aim)
            set_evicted(search, index, true);
    }

    array_free(&added);
    return has_gained;
}

static int by_cheapest_victim(const void *left, const void *right)
{
    const struct victim_on_node *a = ((const struct node_borrowers *)left)->entries;
    const struct victim_on_node *b = ((const struct node_borrowers *)right)->entries;
    if (a->victim != b->victim)
        return compare_i64(a->victim, b->victim);
    return compare_i64(a->node, b->node);
}

static bool gather_from_nodes(const struct reclaim_search *search, const victim_node_list *on_nodes)
{
    ARRAY(struct node_borrowers) nodes = {0};
    for (size_t index = 0; index < on_nodes->count; index++) {
        const struct victim_on_node *entry = &on_nodes->items[index];
        if (index == 0 || entry[-1].node != entry->node)
            array_push(&nodes, (struct node_borrowers){.entries = entry});
        array_last(&nodes).count++;
    }
    if (nodes.count > 0)
        qsort(nodes.items, nodes.count, sizeof *nodes.items, by_cheapest_victim);

    bool fits = false;
    for (size_t index = 0; index < nodes.count && !fits; index++) {
        while (!fits && gain_slots(search, nodes.items[index]))
            fits = victims_are_enough(&search->choice);
    }

    array_free(&nodes);
    return fits;
}

static bool choose_node_by_node(const struct reclaim_search *search)
{
    const struct victim_choice *choice = &search->choice;
    victims_sort_by_work(choice->candidates);
    victims_begin(choice);

    victim_node_list on_nodes = {0};
    victims_list_by_node(choice->candidates, &on_nodes);
    bool fits = gather_from_nodes(search, &on_nodes);
    array_free(&on_nodes);

    count_chosen_again(search, choice->candidates->count);
    if (fits)
        victims_spare_unneeded(choice);
    return fits;
}

// The search.

static bool choose_borrowers(struct reclaim_search search, enum cut cut)
{
    search.cut = cut;
    list_borrowers(&search);
    if (!victims_choose_cheapest(&search.choice))
        return false;
    if (are_all_borrowers(&search))
        return true;

    // Slots are counted for one alternative at a time. The first choice may have dropped
    // candidates.
    list_borrowers(&search);
    for (; search.choice.shape; search.choice.shape = search.choice.shape->alternative) {
        if (choose_node_by_node(&search))
            return true;
    }
    return false;
}

static bool search_for_room(struct scheduler *scheduler, const struct shape *shape)
{
    struct preemption_state *state = scheduler->preemption;
    struct reclaim_search search = {
        .scheduler = scheduler,
        .guarantees = &state->guarantees,
        .choice = {.shape = shape,
                   .room = preemption_room(scheduler, &scheduler->nodes.free),
                   .candidates = &state->candidates,
                   .fitter = &scheduler->fitter,
                   .overlay = &scheduler->overlay},
        .claimant = claimant_for(scheduler, shape),
    };

    // The victims of other jobs may leave enough behind.
    state->candidates.count = 0;
    if (grace_is_running(scheduler) && fit_scan(&scheduler->fitter, shape, search.choice.room))
        return true;

    return choose_borrowers(search, CUT_TO_GUARANTEE) ||
           choose_borrowers(search, CUT_ACROSS_GUARANTEE);
}

bool pass_reclaim(struct pass *pass, uint32_t ticket)
{
    struct scheduler *scheduler = pass->scheduler;
    const struct shape *shape = queue_shape_of(pass->queue, ticket);
    struct failed_search *last = &failed_searches_of(scheduler, shape)->to_reclaim;
    if (scheduler_limits_narrow(scheduler, shape))
        return false;

    if (!might_get_enough_gpus(scheduler, shape)) {
        if (pass->policy->checks_caches) {
            bool has_room = search_for_room(scheduler, shape);
            INVARIANT(!has_room);
        }
        return false;
    }

    if (!search_must_fail(scheduler, last)) {
        const struct reclaimable *reclaimable = update_reclaimable(scheduler);
        if (fit_scan(pass->fitter, shape, &reclaimable->overlay.view) &&
            search_for_room(scheduler, shape)) {
            preemption_take_room(scheduler, ticket, &pass->nodes->free);
            return true;
        }
        *last = (struct failed_search){.as_of = reclaimable->as_of, .until = reclaimable->until};
    }

    preemption_retry_at(scheduler, last->until);
    return false;
}
