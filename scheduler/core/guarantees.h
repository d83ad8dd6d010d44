// What each account holds of the resources that it is guaranteed, and what follows from that: which
// jobs have a claim, and which are borrowers. Each question costs the depth of the accounts' tree.
//
// A guarantee bears on a job only if the job uses that resource. A job in an account counts towards
// the guarantees of all the account's ancestors too.
#pragma once

#include "scheduler/nodes/shape.h"

struct guarantee {
    const struct limit *limit;
    int64_t held;
};

struct guaranteed_account {
    struct guarantee *guarantees;
    size_t count;
    bool has_reclaim_below; // some account beneath this one reclaims

    // The nearest account, this or above it, that no other account can take more GPUs from than it
    // has borrowed; or NO_INDEX. Of such an account, the most GPUs that any one of its jobs has
    // had.
    uint32_t gpu_bound;
    int64_t largest_job_gpus;
};

// A zeroed one may be freed.
struct guarantees {
    const struct accounts *accounts;
    struct guaranteed_account *by_association;

    ARRAY(uint32_t) gpu_bounds; // the accounts that are their own `gpu_bound`
    int64_t unbounded_gpus;     // of the jobs that have none
    int64_t uncertain_jobs;     // which may hold more GPUs than they are counted for
    struct arena arena;
};

// How far a borrowing account may be cut back.
enum cut {
    CUT_TO_GUARANTEE,     // it keeps at least its guarantee
    CUT_ACROSS_GUARANTEE, // the job that takes it beyond its guarantee may go too
};

// The accounts are borrowed.
void guarantees_init(struct guarantees *table, const struct accounts *accounts);
void guarantees_free(struct guarantees *table);

// `jobs` is 1 when a job starts, and -1 when it stops.
void guarantees_count(struct guarantees *table, const struct shape *shape, int64_t jobs);

// The lowest account above the shape that reclaims, and within whose guarantee one more such job
// would be; or NO_INDEX.
uint32_t guarantees_claiming_account(const struct guarantees *table, const struct shape *shape);

// Whether that account may evict a running job of this shape.
bool guarantees_allow_reclaim(const struct guarantees *table, uint32_t claiming_account,
                              const struct shape *victim, enum cut cut);

// False only if no account at all may do so.
bool guarantees_might_allow_reclaim(const struct guarantees *table, const struct shape *victim);

// No job can reclaim more GPUs than this. It costs a look at each account that has a guarantee.
int64_t guarantees_most_reclaimable_gpus(const struct guarantees *table);

// Whether each account that reclaims would keep its guarantee if the victim were preempted. An
// account of the preemptor's own does not count, if its guarantee bears on the preemptor too.
bool guarantees_allow_preemption(const struct guarantees *table, const struct shape *preemptor,
                                 const struct shape *victim);
