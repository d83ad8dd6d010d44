#include "scheduler/limits/cohorts.h"

#include "base/util/memory.h"
#include "scheduler/limits/limits.h"

BEGIN_COMPARED_AS_BYTES

struct balance_key {
    const struct nominal_quota *kind;
    uint64_t account;
};

END_COMPARED_AS_BYTES

static wide_int positive_part(wide_int amount)
{
    return amount > 0 ? amount : 0;
}

// Making the trees.

// The first quota that was seen of this resource in this flavor.
static const struct nominal_quota *kind_of(const struct cohort_table *table,
                                           const struct nominal_quota *quota)
{
    for (size_t index = 0; index < table->kinds.count; index++) {
        const struct nominal_quota *kind = table->kinds.items[index];
        if (tres_equal(kind->tres, quota->tres) && strcmp(kind->flavor, quota->flavor) == 0)
            return kind;
    }
    return NULL;
}

// Adds the balance if it is new, after those of the account's cohorts.
static uint32_t balance_for(struct cohort_table *table, uint32_t account,
                            const struct nominal_quota *kind)
{
    uint32_t cohort = accounts_cohort_of(table->accounts, account);
    uint32_t parent = cohort == NO_INDEX ? NO_INDEX : balance_for(table, cohort, kind);

    struct balance_key key = {.kind = kind, .account = account};
    uint32_t number = intern_add(&table->keys, &key, sizeof key);
    if (number == table->balances.count) {
        struct balance added = {.kind = kind,
                                .account = account,
                                .parent = parent,
                                .max_borrowed = UNLIMITED,
                                .max_lent = UNLIMITED};
        array_push(&table->balances, added);
    }
    return number;
}

static void add_quota(struct cohort_table *table, uint32_t account,
                      const struct nominal_quota *quota)
{
    if (!kind_of(table, quota))
        array_push(&table->kinds, quota);

    uint32_t number = balance_for(table, account, kind_of(table, quota));
    struct balance *balance = &table->balances.items[number];
    balance->quota = quota->amount;
    balance->max_borrowed = quota->max_borrowed;
    balance->max_lent = quota->max_lent;
}

// A balance comes after its parent, so in reverse each is complete before it is passed on.
static void pass_quotas_up(struct cohort_table *table)
{
    for (size_t left = table->balances.count; left > 0; left--) {
        struct balance *balance = &table->balances.items[left - 1];
        if (balance->parent == NO_INDEX)
            continue;

        struct balance *parent = &table->balances.items[balance->parent];
        if (balance->max_lent != UNLIMITED)
            balance->kept = positive_part(balance->quota - balance->max_lent);
        parent->quota += balance->quota - balance->kept;

        uint32_t *height = &table->heights[parent->account];
        *height = (uint32_t)max_i64(*height, table->heights[balance->account] + 1);
    }
}

void cohort_table_init(struct cohort_table *table, const struct accounts *accounts)
{
    *table = (struct cohort_table){.accounts = accounts};
    table->heights =
        arena_zeroed(&table->arena, accounts->association_count, sizeof *table->heights);

    for (uint32_t account = 0; account < accounts->association_count; account++) {
        const struct cohort_terms *terms = &accounts->associations[account].cohort;
        for (size_t index = 0; index < terms->quota_count; index++)
            add_quota(table, account, &terms->quotas[index]);
    }
    pass_quotas_up(table);
}

void cohort_table_free(struct cohort_table *table)
{
    intern_free(&table->keys);
    array_free(&table->kinds);
    array_free(&table->balances);
    arena_free(&table->arena);
}

// Counting.

void cohorts_use(struct cohort_table *table, uint32_t number, wide_int amount)
{
    while (number != NO_INDEX) {
        struct balance *balance = &table->balances.items[number];
        wide_int beyond_kept = positive_part(balance->used - balance->kept);
        balance->used += amount;
        INVARIANT(balance->used >= 0);

        amount = positive_part(balance->used - balance->kept) - beyond_kept;
        number = balance->parent;
    }
}

void cohorts_count(struct cohort_table *table, const struct cohort_charges *charges, int64_t jobs)
{
    for (uint32_t index = 0; charges && index < charges->count; index++)
        cohorts_use(table, charges->items[index].balance, jobs * charges->items[index].amount);
}

// Questions.

// What more the balance could have, now or else if no job ran. It may be negative.
static wide_int available(const struct cohort_table *table, uint32_t number, bool counts_use)
{
    const struct balance *balance = &table->balances.items[number];
    wide_int used = counts_use ? balance->used : 0;
    if (balance->parent == NO_INDEX)
        return balance->quota - used;

    wide_int in_reach =
        positive_part(balance->kept - used) + available(table, balance->parent, counts_use);
    wide_int allowed = balance->quota + balance->max_borrowed - used;
    return in_reach < allowed ? in_reach : allowed;
}

bool cohorts_lack(const struct cohort_table *table, struct cohort_charge charge)
{
    return charge.amount > available(table, charge.balance, true);
}

const struct cohort_charge *cohorts_first_lacking(const struct cohort_table *table,
                                                  const struct cohort_charges *charges)
{
    for (uint32_t index = 0; charges && index < charges->count; index++) {
        if (cohorts_lack(table, charges->items[index]))
            return &charges->items[index];
    }
    return NULL;
}

bool cohorts_never_have(const struct cohort_table *table, struct cohort_charge charge)
{
    return charge.amount > available(table, charge.balance, false);
}

uint32_t cohorts_lowest_with_room(const struct cohort_table *table, struct cohort_charge charge)
{
    wide_int amount = charge.amount;
    uint32_t number = charge.balance;
    while (number != NO_INDEX) {
        const struct balance *balance = &table->balances.items[number];
        if (balance->used + amount <= balance->quota)
            break;

        amount -= positive_part(balance->kept - balance->used);
        number = balance->parent;
    }
    return number;
}

static uint32_t height_for(const struct cohort_table *table, struct cohort_charge charge)
{
    uint32_t lender = cohorts_lowest_with_room(table, charge);
    uint32_t number = charge.balance;
    if (lender == number)
        return 0;

    while (number != lender && table->balances.items[number].parent != NO_INDEX)
        number = table->balances.items[number].parent;
    return table->heights[table->balances.items[number].account];
}

uint32_t cohorts_borrowing_height(const struct cohort_table *table,
                                  const struct cohort_charges *charges)
{
    int64_t height = 0;
    for (uint32_t index = 0; index < charges->count; index++)
        height = max_i64(height, height_for(table, charges->items[index]));
    return (uint32_t)height;
}

bool cohorts_is_borrowing(const struct cohort_table *table, uint32_t account, uint32_t like)
{
    struct balance_key key = {.kind = table->balances.items[like].kind, .account = account};
    uint32_t number = intern_find(&table->keys, &key, sizeof key);
    return number != NO_INDEX &&
           table->balances.items[number].used > table->balances.items[number].quota;
}

// Words.

static void describe_amount(const struct balance *balance, wide_int amount, struct error *words)
{
    struct limit limit = {.scope = LIMIT_GROUP, .tres = balance->kind->tres};
    limit_describe_amount(&limit, (double)positive_part(amount), words);
}

static void describe_owner(const struct cohort_table *table, const struct balance *balance,
                           struct error *words)
{
    error_append(words, "the account %.80s",
                 table->accounts->associations[balance->account].account);
    if (strcmp(balance->kind->flavor, DEFAULT_FLAVOR) != 0)
        error_append(words, " in the flavor %.80s", balance->kind->flavor);
}

void cohorts_describe_lack(const struct cohort_table *table, struct cohort_charge charge,
                           struct error *words)
{
    const struct balance *balance = &table->balances.items[charge.balance];
    error_append(words, "the nominal quota of ");
    describe_amount(balance, balance->quota, words);
    error_append(words, " for ");
    describe_owner(table, balance, words);

    error_append(words, " (it uses ");
    describe_amount(balance, balance->used, words);
    if (balance->parent != NO_INDEX) {
        error_append(words, ", and its cohort leaves it room for ");
        describe_amount(balance, available(table, charge.balance, true), words);
    }
    error_append(words, ")");
}

// A shape's charges.

static bool could_ever_have(const struct cohort_table *table, struct cohort_charge charge,
                            struct error *why_not)
{
    if (!cohorts_never_have(table, charge))
        return true;

    const struct balance *balance = &table->balances.items[charge.balance];
    error_write(why_not, false, "it asks for ");
    describe_amount(balance, charge.amount, why_not);
    error_append(why_not, ", but ");
    describe_owner(table, balance, why_not);
    error_append(why_not, " can have at most ");
    describe_amount(balance, available(table, charge.balance, false), why_not);
    return false;
}

bool cohorts_resolve(struct cohort_table *table, struct shape *part, struct error *why_not)
{
    uint32_t account = accounts_quota_holder(table->accounts, part->accounting.association);
    if (account == NO_INDEX)
        return true;

    const struct cohort_terms *terms = &table->accounts->associations[account].cohort;
    struct cohort_charges *charges = arena_zeroed(
        &table->arena, 1, sizeof *charges + terms->quota_count * sizeof *charges->items);
    charges->account = account;

    // Under a strict order, Kueue lets such a job block its queue for good.
    bool may_be_too_large = terms->is_strict || part->attrs.is_known_to_run;
    for (size_t index = 0; index < terms->quota_count; index++) {
        const struct nominal_quota *quota = &terms->quotas[index];
        if (!nominal_quota_applies(quota, part->request))
            continue;

        struct cohort_charge charge = {.balance =
                                           balance_for(table, account, kind_of(table, quota)),
                                       .amount = nominal_quota_charge(quota, part->request)};
        if (!may_be_too_large && !could_ever_have(table, charge, why_not))
            return false;
        charges->items[charges->count] = charge;
        charges->count++;
    }

    // Fitting asks what is permitted only for a part that has limits.
    static const struct shape_limits NO_CHECKS = {0};
    if (!part->limits)
        part->limits = &NO_CHECKS;
    part->charges = charges;
    return true;
}
