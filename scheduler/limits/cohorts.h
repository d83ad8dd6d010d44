// What each account uses of its nominal quotas, and what it could still have, as a running
// scheduler keeps them.
//
// Each resource in each flavor has a tree of balances, which follows the tree of accounts. An
// account keeps what it does not lend, and uses that first. The rest of its quota, and of its use,
// are added to its cohort's. So each question costs the depth of the tree.
#pragma once

#include "base/util/error.h"
#include "scheduler/nodes/shape.h"

// One resource in one flavor, at one account.
struct balance {
    const struct nominal_quota *kind; // the same for all balances of the resource and the flavor
    uint32_t account;
    uint32_t parent; // the balance of its cohort; or NO_INDEX

    wide_int quota; // its own, and what the accounts beneath it lend
    wide_int kept;
    wide_int max_borrowed;
    wide_int max_lent;
    wide_int used; // by its own jobs, and by the accounts beneath it beyond what they keep
};

struct cohort_charge {
    uint32_t balance;
    int64_t amount; // never 0
};

// What one job takes as one part of a shape. The charges of a flavor are together.
struct cohort_charges {
    uint32_t account; // that has the quotas
    uint32_t count;
    struct cohort_charge items[];
};

struct cohort_table {
    const struct accounts *accounts;
    ARRAY(const struct nominal_quota *) kinds;
    struct intern keys; // numbered as `balances`
    ARRAY(struct balance) balances;
    uint32_t *heights; // by account: the steps down to the farthest one that has a quota
    struct arena arena;
};

// The accounts are borrowed.
void cohort_table_init(struct cohort_table *table, const struct accounts *accounts);
void cohort_table_free(struct cohort_table *table);

// Sets the `charges` of a part, if its account has quotas. False if no job of it could ever be
// within them, unless such a job is to wait all the same.
bool cohorts_resolve(struct cohort_table *table, struct shape *part, struct error *why_not);

// Adds to what is used of the balance with this number. The amount may be negative.
void cohorts_use(struct cohort_table *table, uint32_t number, wide_int amount);

// `jobs` is 1 when a job starts, and -1 when it stops. `charges` may be NULL.
void cohorts_count(struct cohort_table *table, const struct cohort_charges *charges, int64_t jobs);

// Whether the charge is more than its account could have now, even by borrowing.
bool cohorts_lack(const struct cohort_table *table, struct cohort_charge charge);

// The first charge that is so, or NULL. `charges` may be NULL.
const struct cohort_charge *cohorts_first_lacking(const struct cohort_table *table,
                                                  const struct cohort_charges *charges);

// Whether the charge is more than its account could have if no job ran.
bool cohorts_never_have(const struct cohort_table *table, struct cohort_charge charge);

// The lowest balance, from the charge's own upwards, that has room for it within its quota; or
// NO_INDEX.
uint32_t cohorts_lowest_with_room(const struct cohort_table *table, struct cohort_charge charge);

// How far a job would have to borrow: 0 for not at all, and else the height of the highest cohort
// that it would borrow in.
uint32_t cohorts_borrowing_height(const struct cohort_table *table,
                                  const struct cohort_charges *charges);

// Whether the account uses more than its quota of the same resource and flavor as the balance.
bool cohorts_is_borrowing(const struct cohort_table *table, uint32_t account, uint32_t like);

// Appends "the nominal quota of 8 GPUs for the account vision (it uses 6 GPUs)".
void cohorts_describe_lack(const struct cohort_table *table, struct cohort_charge charge,
                           struct error *words);
