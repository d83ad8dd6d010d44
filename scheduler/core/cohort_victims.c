// Chooses whom a job evicts to get its quota, as Kueue does without fair sharing. The candidates
// are taken in a fixed order until the quota suffices, and those that were not needed are put back.
#include "base/util/sort.h"
#include "scheduler/core/preempt_state.h"

struct search {
    struct scheduler *scheduler;
    struct cohort_state *state;
    struct nomination *nomination;
    const struct cohort_charges *charges;
    const struct cohort_terms *terms;
    int64_t priority;

    // The lowest account, the job's or above it, whose quota has room for all of it; or NO_INDEX.
    // The job has first call on that quota, against all accounts outside.
    uint32_t entitled;
};

static uint32_t lowest_entitled(const struct cohort_table *table,
                                const struct cohort_charges *charges)
{
    uint32_t entitled = charges->account;
    for (uint32_t index = 0; index < charges->count; index++) {
        uint32_t balance = cohorts_lowest_with_room(table, charges->items[index]);
        if (balance == NO_INDEX)
            return NO_INDEX;

        // A cohort comes earlier than its members.
        entitled = (uint32_t)min_i64(entitled, table->balances.items[balance].account);
    }
    return entitled;
}

static void list_lacking(const struct search *search)
{
    struct cohort_state *state = search->state;
    state->lacking.count = 0;
    for (uint32_t index = 0; index < search->charges->count; index++) {
        if (cohorts_lack(&state->table, search->charges->items[index]))
            array_push(&state->lacking, search->charges->items[index]);
    }
}

// Candidates.

static bool uses_what_is_lacking(const struct cohort_state *state,
                                 const struct cohort_charges *charges)
{
    const struct balance *balances = state->table.balances.items;
    for (size_t lacking = 0; lacking < state->lacking.count; lacking++) {
        const struct nominal_quota *kind = balances[state->lacking.items[lacking].balance].kind;
        for (uint32_t index = 0; index < charges->count; index++) {
            if (balances[charges->items[index].balance].kind == kind)
                return true;
        }
    }
    return false;
}

static bool borrows_what_is_lacking(const struct cohort_state *state, uint32_t account)
{
    for (size_t index = 0; index < state->lacking.count; index++) {
        if (cohorts_is_borrowing(&state->table, account, state->lacking.items[index].balance))
            return true;
    }
    return false;
}

// Whether the victim's account borrows, and so does each of its cohorts that the newcomer is not
// in.
static bool is_borrower(const struct cohort_state *state, const struct cohort_victim *victim)
{
    uint32_t account = victim->job->part->charges->account;
    if (account == victim->common_cohort)
        return false;

    for (; account != victim->common_cohort;
         account = accounts_cohort_of(state->table.accounts, account)) {
        if (!borrows_what_is_lacking(state, account))
            return false;
    }
    return true;
}

static bool has_right_over(const struct search *search, enum eviction_right right,
                           const struct cohort_victim *victim)
{
    if (right == EVICTS_NONE || right == EVICTS_ANY)
        return right == EVICTS_ANY;
    if (right == EVICTS_LOWER || victim->priority != search->priority)
        return victim->priority < search->priority;
    return victim->sequence >
           queue_sequence_of(&search->scheduler->queue, search->nomination->ticket);
}

// Completes a victim of another account, and returns whether it is a candidate.
static bool judge_outsider(const struct search *search, struct cohort_victim *victim)
{
    const struct cohort_terms *terms = search->terms;
    if (!has_right_over(search, terms->over_borrowers, victim))
        return false;

    // The root is the first account, and is no cohort.
    victim->common_cohort =
        accounts_common_ancestor(search->state->table.accounts, search->charges->account,
                                 victim->job->part->charges->account);
    if (victim->common_cohort == 0 || !is_borrower(search->state, victim))
        return false;

    if (search->entitled != NO_INDEX && search->entitled > victim->common_cohort) {
        victim->standing = OF_BORROWER_FROM_US;
        return true;
    }

    victim->standing = OF_OTHER_BORROWER;
    victim->bars_borrowing = !terms->evicts_to_borrow || victim->priority >= search->priority ||
                             victim->priority > terms->max_victim_priority;
    return true;
}

static void consider(const struct search *search, const struct running_job *job)
{
    struct cohort_state *state = search->state;
    const struct cohort_charges *charges = job->part->charges;
    if (!charges || !uses_what_is_lacking(state, charges))
        return;

    struct cohort_victim victim = {
        .job = job,
        .common_cohort = NO_INDEX,
        .standing = OF_OWN_ACCOUNT,
        .priority = cohort_priority(state->table.accounts, job->part),
        .started = job->started - job->prior_runtime,
        .sequence = queue_sequence_of(&search->scheduler->queue, job->ticket),
    };
    bool is_candidate = charges->account == search->charges->account
                            ? has_right_over(search, search->terms->over_own, &victim)
                            : judge_outsider(search, &victim);
    if (!is_candidate)
        return;

    int64_t evictable_from = running_evictable_from(job);
    if (evictable_from <= search->scheduler->pass.now)
        array_push(&state->victims, victim);
    else
        search->nomination->retry_at = min_i64(search->nomination->retry_at, evictable_from);
}

static int by_turn_as_victim(const void *left, const void *right)
{
    const struct cohort_victim *a = left;
    const struct cohort_victim *b = right;
    if (a->standing != b->standing)
        return compare_i64(a->standing, b->standing);
    if (a->priority != b->priority)
        return compare_i64(a->priority, b->priority);
    if (a->started != b->started)
        return compare_i64(b->started, a->started);
    return compare_i64((int64_t)b->sequence, (int64_t)a->sequence);
}

// The choice. Meanwhile the table does not count the chosen victims.

static void set_chosen(struct cohort_state *state, struct cohort_victim *victim, bool is_chosen)
{
    if (victim->is_chosen != is_chosen)
        cohorts_count(&state->table, victim->job->part->charges, is_chosen ? -1 : 1);
    victim->is_chosen = is_chosen;
}

static bool has_quota(const struct search *search, bool may_borrow)
{
    const struct cohort_table *table = &search->state->table;
    if (cohorts_first_lacking(table, search->charges))
        return false;
    return may_borrow || lowest_entitled(table, search->charges) == search->charges->account;
}

static void spare_unneeded(const struct search *search, size_t last, bool may_borrow)
{
    for (size_t left = last; left > 0; left--) {
        struct cohort_victim *victim = &search->state->victims.items[left - 1];
        if (!victim->is_chosen)
            continue;

        set_chosen(search->state, victim, false);
        if (!has_quota(search, may_borrow))
            set_chosen(search->state, victim, true);
    }
}

static bool try_to_choose(const struct search *search, bool may_borrow)
{
    struct cohort_state *state = search->state;
    for (size_t index = 0; index < state->victims.count; index++) {
        struct cohort_victim *victim = &state->victims.items[index];
        if (may_borrow && victim->bars_borrowing)
            continue;
        if (victim->standing != OF_OWN_ACCOUNT && !is_borrower(state, victim))
            continue;

        set_chosen(state, victim, true);
        if (has_quota(search, may_borrow)) {
            spare_unneeded(search, index, may_borrow);
            return true;
        }
    }

    for (size_t index = 0; index < state->victims.count; index++)
        set_chosen(state, &state->victims.items[index], false);
    return false;
}

static bool is_under_quota_in_what_is_lacking(const struct cohort_state *state)
{
    for (size_t index = 0; index < state->lacking.count; index++) {
        const struct balance *balance =
            &state->table.balances.items[state->lacking.items[index].balance];
        if (balance->used >= balance->quota)
            return false;
    }
    return true;
}

// A job that will not borrow has more candidates, so both ways may have to be tried.
static bool choose(const struct search *search)
{
    bool evicts_to_borrow = search->terms->evicts_to_borrow;
    const struct cohort_victim *first = &search->state->victims.items[0];
    if (first->standing == OF_OWN_ACCOUNT ||
        (!evicts_to_borrow && !is_under_quota_in_what_is_lacking(search->state)))
        return try_to_choose(search, true);

    bool borrows_at_first = evicts_to_borrow || first->standing == OF_BORROWER_FROM_US;
    return try_to_choose(search, borrows_at_first) || try_to_choose(search, !borrows_at_first);
}

static bool find_victims(struct search *search)
{
    struct cohort_state *state = search->state;
    const running_job_list *running = &search->scheduler->running;
    search->entitled = lowest_entitled(&state->table, search->charges);
    list_lacking(search);
    if (state->lacking.count == 0)
        return false;

    state->victims.count = 0;
    for (size_t index = 0; index < running->count; index++)
        consider(search, running->items[index]);
    if (state->victims.count == 0)
        return false;

    array_sort(&state->victims, by_turn_as_victim);
    return choose(search);
}

bool cohort_choose_victims(struct scheduler *scheduler, struct nomination *nomination)
{
    struct cohort_state *state = scheduler->preemption->cohorts;
    const struct shape *option = nomination->option;
    struct search search = {.scheduler = scheduler,
                            .state = state,
                            .nomination = nomination,
                            .charges = option->charges,
                            .terms = cohort_terms_of(state, option),
                            .priority = cohort_priority(state->table.accounts, option)};
    if (search.terms->over_own == EVICTS_NONE && search.terms->over_borrowers == EVICTS_NONE)
        return false;

    // Quota that is only withheld makes no account a borrower, and is no reason to evict more.
    cohort_count_withheld(state, -1);
    bool has_victims = find_victims(&search);
    cohort_count_withheld(state, 1);
    if (!has_victims)
        return false;

    bool are_enough = !cohorts_first_lacking(&state->table, option->charges);
    nomination->borrowing_height = cohorts_borrowing_height(&state->table, option->charges);
    for (size_t index = 0; index < state->victims.count; index++) {
        if (state->victims.items[index].is_chosen)
            cohorts_count(&state->table, state->victims.items[index].job->part->charges, 1);
    }
    return are_enough;
}
