#include "scheduler/core/guarantees.h"

#include <math.h>

#include "scheduler/queue/users.h"

// A job may ask for absurdly much, and the amounts of many are added up.
#define COUNTED_MAX 1e15

static uint32_t parent_of(const struct guarantees *table, uint32_t association)
{
    return table->accounts->associations[association].parent;
}

static void list_guarantees(struct guarantees *table, uint32_t association)
{
    struct limits limits = table->accounts->associations[association].limits;
    struct guaranteed_account *account = &table->by_association[association];
    account->guarantees = arena_zeroed(&table->arena, limits.count, sizeof *account->guarantees);

    for (size_t index = 0; index < limits.count; index++) {
        if (limits.items[index].scope == LIMIT_GUARANTEE) {
            account->guarantees[account->count].limit = &limits.items[index];
            account->count++;
        }
    }
}

static void find_gpu_bounds(struct guarantees *table)
{
    for (uint32_t number = 0; number < table->accounts->association_count; number++) {
        struct guaranteed_account *account = &table->by_association[number];
        uint32_t parent = parent_of(table, number);
        account->gpu_bound =
            parent == NO_INDEX ? NO_INDEX : table->by_association[parent].gpu_bound;

        if (account->count == 1 && !account->has_reclaim_below &&
            tres_equal(account->guarantees[0].limit->tres, (struct tres){.kind = TRES_GPUS})) {
            account->gpu_bound = number;
            array_push(&table->gpu_bounds, number);
        }
    }
}

void guarantees_init(struct guarantees *table, const struct accounts *accounts)
{
    *table = (struct guarantees){.accounts = accounts};
    table->by_association =
        arena_zeroed(&table->arena, accounts->association_count, sizeof *table->by_association);

    for (uint32_t number = 0; number < accounts->association_count; number++) {
        list_guarantees(table, number);
        if (!accounts->associations[number].reclaims)
            continue;

        uint32_t above = parent_of(table, number);
        for (; above != NO_INDEX; above = parent_of(table, above))
            table->by_association[above].has_reclaim_below = true;
    }
    find_gpu_bounds(table);
}

void guarantees_free(struct guarantees *table)
{
    array_free(&table->gpu_bounds);
    arena_free(&table->arena);
}

static int64_t amount_of(const struct shape *shape, const struct guarantee *guarantee)
{
    struct tres tres = guarantee->limit->tres;
    if (tres.kind == TRES_TIME)
        return 0;
    if (tres.kind != TRES_BILLING)
        return llround(fmin(request_tres(shape->request, tres), COUNTED_MAX));

    struct billing billing = shape_billing(shape);
    return llround(fmin(request_billing(shape->request, &billing), COUNTED_MAX));
}

// Whether what a job of the shape holds depends on where it runs.
static bool has_uncertain_gpus(const struct shape *shape)
{
    for (const struct shape *option = shape; option; option = option->alternative) {
        const struct layout *layout = shape_layout(option);
        if (layout->takes_node || layout->max_nodes || option->total.gpus != shape->total.gpus)
            return true;
    }
    return false;
}

static void count_gpus(struct guarantees *table, const struct shape *shape, int64_t jobs)
{
    uint32_t bound = table->by_association[shape->accounting.association].gpu_bound;
    if (has_uncertain_gpus(shape)) {
        table->uncertain_jobs += jobs;
    } else if (bound == NO_INDEX) {
        table->unbounded_gpus += jobs * shape->total.gpus;
    } else {
        struct guaranteed_account *account = &table->by_association[bound];
        account->largest_job_gpus = max_i64(account->largest_job_gpus, shape->total.gpus);
    }
}

int64_t guarantees_most_reclaimable_gpus(const struct guarantees *table)
{
    if (table->uncertain_jobs > 0)
        return INT64_MAX;

    // The last victim of an account need only partly be borrowed.
    int64_t most = table->unbounded_gpus;
    for (size_t index = 0; index < table->gpu_bounds.count; index++) {
        const struct guaranteed_account *account =
            &table->by_association[table->gpu_bounds.items[index]];
        int64_t borrowed = account->guarantees[0].held - account->guarantees[0].limit->amount;
        if (borrowed > 0)
            most += borrowed + account->largest_job_gpus - 1;
    }
    return most;
}

void guarantees_count(struct guarantees *table, const struct shape *shape, int64_t jobs)
{
    count_gpus(table, shape, jobs);

    uint32_t number = shape->accounting.association;
    for (; number != NO_INDEX; number = parent_of(table, number)) {
        const struct guaranteed_account *account = &table->by_association[number];
        for (size_t index = 0; index < account->count; index++)
            account->guarantees[index].held += jobs * amount_of(shape, &account->guarantees[index]);
    }
}

// Whether some guarantee of the account bears on the shape, and each that does has room for it.
static bool has_room_for(const struct guaranteed_account *account, const struct shape *shape)
{
    bool is_covered = false;
    for (size_t index = 0; index < account->count; index++) {
        const struct guarantee *guarantee = &account->guarantees[index];
        int64_t amount = amount_of(shape, guarantee);
        if (amount == 0)
            continue;
        if (amount > guarantee->limit->amount - guarantee->held)
            return false;
        is_covered = true;
    }
    return is_covered;
}

uint32_t guarantees_claiming_account(const struct guarantees *table, const struct shape *shape)
{
    uint32_t number = shape->accounting.association;
    for (; number != NO_INDEX; number = parent_of(table, number)) {
        bool reclaims = table->accounts->associations[number].reclaims;
        if (reclaims && has_room_for(&table->by_association[number], shape))
            return number;
    }
    return NO_INDEX;
}

// Whether some guarantee of the account bears on its running job, and the account is not so far
// beyond any of those that it must give the job up.
static bool protects(const struct guaranteed_account *account, const struct shape *victim,
                     enum cut cut)
{
    bool is_covered = false;
    for (size_t index = 0; index < account->count; index++) {
        const struct guarantee *guarantee = &account->guarantees[index];
        int64_t amount = amount_of(victim, guarantee);
        if (amount == 0)
            continue;

        int64_t borrowed = guarantee->held - guarantee->limit->amount;
        if (borrowed >= amount || (cut == CUT_ACROSS_GUARANTEE && borrowed > 0))
            return false;
        is_covered = true;
    }
    return is_covered;
}

bool guarantees_allow_reclaim(const struct guarantees *table, uint32_t claiming_account,
                              const struct shape *victim, enum cut cut)
{
    uint32_t number = victim->accounting.association;
    uint32_t common = accounts_common_ancestor(table->accounts, number, claiming_account);
    if (common == claiming_account)
        return false;

    for (; number != common; number = parent_of(table, number)) {
        if (protects(&table->by_association[number], victim, cut))
            return false;
    }
    return true;
}

bool guarantees_might_allow_reclaim(const struct guarantees *table, const struct shape *victim)
{
    uint32_t number = victim->accounting.association;
    for (; number != NO_INDEX; number = parent_of(table, number)) {
        const struct guaranteed_account *account = &table->by_association[number];
        if (account->has_reclaim_below)
            return true;
        if (protects(account, victim, CUT_ACROSS_GUARANTEE))
            return false;
    }
    return true;
}

static bool bears_on(const struct guaranteed_account *account, const struct shape *shape)
{
    for (size_t index = 0; index < account->count; index++) {
        if (amount_of(shape, &account->guarantees[index]) > 0)
            return true;
    }
    return false;
}

bool guarantees_allow_preemption(const struct guarantees *table, const struct shape *preemptor,
                                 const struct shape *victim)
{
    uint32_t number = victim->accounting.association;
    uint32_t common =
        accounts_common_ancestor(table->accounts, number, preemptor->accounting.association);
    for (; number != NO_INDEX; number = parent_of(table, number)) {
        // A preemptor that the guarantee did not protect in turn could be evicted from outside, by
        // the very job that its victim goes on to reclaim from.
        const struct guaranteed_account *account = &table->by_association[number];
        bool takes_victims_place = number <= common && bears_on(account, preemptor);

        if (table->accounts->associations[number].reclaims && !takes_victims_place &&
            protects(account, victim, CUT_TO_GUARANTEE))
            return false;
    }
    return true;
}
