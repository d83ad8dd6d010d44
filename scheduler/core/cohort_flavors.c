// Chooses a job's flavors. Each of its alternatives is one way to take a flavor of each group, and
// they are in the account's order.
#include "scheduler/core/preempt_state.h"

// Whether evictions are a way for the job to get a charge that it lacks.
static bool is_entitled_to(const struct cohort_table *table, const struct cohort_terms *terms,
                           struct cohort_charge charge)
{
    if (cohorts_never_have(table, charge))
        return false;
    if (terms->evicts_to_borrow || charge.amount <= table->balances.items[charge.balance].quota)
        return true;

    // A cohort that has room for it may take its quota back from other cohorts.
    uint32_t lender = cohorts_lowest_with_room(table, charge);
    return lender != NO_INDEX && table->balances.items[lender].parent != NO_INDEX;
}

static bool is_entitled(const struct cohort_state *state, const struct shape *option)
{
    for (uint32_t index = 0; index < option->charges->count; index++) {
        struct cohort_charge charge = option->charges->items[index];
        if (cohorts_lack(&state->table, charge) &&
            !is_entitled_to(&state->table, cohort_terms_of(state, option), charge))
            return false;
    }
    return true;
}

static bool fits_without_victims(struct scheduler *scheduler, const struct shape *shape)
{
    struct cohort_state *state = scheduler->preemption->cohorts;
    const struct shape *permitted = permits_shape_to_preempt_for(scheduler, shape);
    if (!permitted)
        return false;

    overlay_begin(&state->room, &scheduler->nodes.free);
    for (size_t index = 0; index < state->victims.count; index++) {
        if (state->victims.items[index].is_chosen)
            add_to_open_nodes(&state->room, &state->victims.items[index].job->allocation, 1);
    }
    return fit_scan(&scheduler->fitter, permitted, &state->room.view);
}

static enum readiness readiness_of_evicting(struct scheduler *scheduler,
                                            struct nomination *nomination)
{
    struct cohort_state *state = scheduler->preemption->cohorts;
    if (!is_entitled(state, nomination->option))
        return READINESS_NONE;

    // During a grace time, the room of a victim could go to the job that is promised its node.
    if (grace_is_running(scheduler) || !cohort_may_evict(state, nomination->option))
        return READINESS_NO_VICTIMS;

    uint32_t height_now = nomination->borrowing_height;
    if (!cohort_choose_victims(scheduler, nomination) ||
        !fits_without_victims(scheduler, queue_shape_of(&scheduler->queue, nomination->ticket))) {
        nomination->borrowing_height = height_now;
        return READINESS_NO_VICTIMS;
    }

    for (size_t index = 0; index < state->victims.count; index++) {
        const struct cohort_victim *victim = &state->victims.items[index];
        if (victim->is_chosen && victim->standing == OF_OWN_ACCOUNT)
            return READINESS_EVICT_OWN;
    }
    return READINESS_RECLAIM;
}

struct nomination cohort_judge(struct scheduler *scheduler, uint32_t ticket, struct shape *option)
{
    const struct cohort_table *table = &scheduler->preemption->cohorts->table;
    struct nomination nomination = {
        .ticket = ticket,
        .option = option,
        .borrowing_height = cohorts_borrowing_height(table, option->charges),
        .retry_at = NEVER,
    };

    scheduler->permits.admitted = option;
    if (cohorts_first_lacking(table, option->charges))
        nomination.readiness = readiness_of_evicting(scheduler, &nomination);
    else if (pass_fits_now(&scheduler->pass, queue_shape_of(&scheduler->queue, ticket)))
        nomination.readiness = READINESS_START;
    else
        nomination.readiness = READINESS_NO_ROOM;
    scheduler->permits.admitted = NULL;
    return nomination;
}

// Whether the job looks no further.
static bool is_good_enough(const struct cohort_terms *terms, const struct nomination *nomination)
{
    if (terms->avoids_borrowing && nomination->borrowing_height > 0)
        return false;
    if (readiness_is_to_evict(nomination->readiness))
        return terms->evicts_at_once;
    return nomination->readiness == READINESS_START;
}

static bool would_borrow(const struct cohort_table *table, struct cohort_charge charge)
{
    return cohorts_lowest_with_room(table, charge) != charge.balance;
}

// How many of the option's flavors have a charge of which this is true.
static uint32_t count_flavors(const struct cohort_table *table, const struct shape *option,
                              bool (*is_true)(const struct cohort_table *, struct cohort_charge))
{
    uint32_t count = 0;
    const char *last_counted = "";
    for (uint32_t index = 0; index < option->charges->count; index++) {
        struct cohort_charge charge = option->charges->items[index];
        const char *flavor = table->balances.items[charge.balance].kind->flavor;
        if (strcmp(flavor, last_counted) != 0 && is_true(table, charge)) {
            last_counted = flavor;
            count++;
        }
    }
    return count;
}

// Kueue chooses in each group apart. So where one group leaves two options alike, as by borrowing
// in both, the other groups still decide.
static bool is_better(const struct cohort_table *table, const struct nomination *a,
                      const struct nomination *b)
{
    if (a->readiness != b->readiness)
        return a->readiness > b->readiness;

    uint32_t a_lacks = count_flavors(table, a->option, cohorts_lack);
    uint32_t b_lacks = count_flavors(table, b->option, cohorts_lack);
    if (a_lacks != b_lacks)
        return a_lacks < b_lacks;
    if (a->borrowing_height != b->borrowing_height)
        return a->borrowing_height < b->borrowing_height;
    if (a->readiness < READINESS_NO_ROOM)
        return false;
    return count_flavors(table, a->option, would_borrow) <
           count_flavors(table, b->option, would_borrow);
}

struct nomination cohort_nominate(struct scheduler *scheduler, uint32_t ticket)
{
    const struct cohort_state *state = scheduler->preemption->cohorts;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    struct nomination best = {0};
    int64_t retry_at = NEVER;

    for (struct shape *option = shape; option; option = option->alternative) {
        struct nomination each = cohort_judge(scheduler, ticket, option);
        if (is_good_enough(cohort_terms_of(state, option), &each))
            return each;

        retry_at = min_i64(retry_at, each.retry_at);
        if (!best.option || is_better(&state->table, &each, &best))
            best = each;
    }

    best.retry_at = retry_at;
    return best;
}
