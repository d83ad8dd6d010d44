#include "scheduler/core/cohort_state.h"

#include "base/util/memory.h"
#include "scheduler/core/preempt_state.h"

// A chain of ordinary evictions may undo a few. Only a loop undoes more while no job ends.
enum { MAX_LOST_EVICTIONS = 4 };

struct cohort_state *cohort_state_create(const struct accounts *accounts)
{
    if (!accounts_use_nominal_quotas(accounts))
        return NULL;

    struct cohort_state *state = memory_zeroed(1, sizeof *state);
    cohort_table_init(&state->table, accounts);
    state->openings = 1;
    state->ends = 1;
    return state;
}

void cohort_state_destroy(struct cohort_state *state)
{
    if (!state)
        return;

    cohort_table_free(&state->table);
    array_free(&state->parked);
    array_free(&state->lost);
    array_free(&state->waiting);
    array_free(&state->turns);
    array_free(&state->withheld);
    array_free(&state->lacking);
    array_free(&state->victims);
    overlay_free(&state->room);
    free(state);
}

static struct lost_evictions *lost_by(struct cohort_state *state, const struct shape *shape)
{
    while (state->lost.count <= shape->number)
        array_push(&state->lost, (struct lost_evictions){0});

    struct lost_evictions *lost = &state->lost.items[shape->number];
    if (lost->as_of != state->ends)
        *lost = (struct lost_evictions){.as_of = state->ends};
    return lost;
}

void cohort_note_stop(struct scheduler *scheduler, const struct running_job *job)
{
    struct cohort_state *state = scheduler->preemption->cohorts;
    state->openings++;
    if (job->is_allocated)
        cohorts_count(&state->table, job->part->charges, -1);

    if (!job->is_victim && !job->awaits_room)
        state->ends++;
    else if (job->evicted_as_of == state->ends)
        lost_by(state, job->part)->count++;
}

bool cohort_may_evict(struct cohort_state *state, const struct shape *shape)
{
    return lost_by(state, shape)->count < MAX_LOST_EVICTIONS;
}

void cohort_count_withheld(struct cohort_state *state, int64_t sign)
{
    for (size_t index = 0; index < state->withheld.count; index++) {
        struct cohort_charge charge = state->withheld.items[index];
        cohorts_use(&state->table, charge.balance, (wide_int)sign * charge.amount);
    }
}

static uint32_t top_of(const struct cohort_table *table, uint32_t balance)
{
    while (table->balances.items[balance].parent != NO_INDEX)
        balance = table->balances.items[balance].parent;
    return balance;
}

void cohort_list_rivals(const struct scheduler *scheduler, uint32_t balance, ticket_list *rivals)
{
    const struct cohort_table *table = &scheduler->preemption->cohorts->table;
    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        const struct cohort_charges *charges = job->part->charges;
        for (uint32_t each = 0; charges && each < charges->count; each++) {
            if (top_of(table, charges->items[each].balance) == top_of(table, balance))
                array_push(rivals, job->ticket);
        }
    }
}

void cohort_check(const struct scheduler *scheduler)
{
    const struct cohort_table *kept = &scheduler->preemption->cohorts->table;
    struct cohort_table fresh;
    cohort_table_init(&fresh, kept->accounts);
    for (size_t index = 0; index < scheduler->running.count; index++)
        cohorts_count(&fresh, scheduler->running.items[index]->part->charges, 1);

    for (size_t index = 0; index < kept->balances.count; index++)
        INVARIANT(kept->balances.items[index].used == fresh.balances.items[index].used);
    cohort_table_free(&fresh);
}

int64_t cohort_priority(const struct accounts *accounts, const struct shape *shape)
{
    const struct qos *qos = shape->accounting.qos;
    if (qos && qos->has_quota_priority)
        return qos->quota_priority;
    return shape_priority(accounts, shape);
}
