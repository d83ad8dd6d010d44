// The scheduler's state for the jobs of accounts that have nominal quotas.
//
// Such a job's class is always held, so no backfill rule sees it. It starts, as a job with a claim
// does, ahead of the queue's order:
//
//   cohort_turns.c     says whose turn it is;
//   cohort_flavors.c   chooses among the job's alternatives, which are its flavors;
//   cohort_victims.c   finds whom it must evict to get its quota.
#pragma once

#include "scheduler/core/victims.h"
#include "scheduler/limits/cohorts.h"
#include "scheduler/query.h"
#include "scheduler/queue/queue.h"

struct running_job;
struct scheduler;

// How near a job is to starting as one alternative, from the worst to the best.
enum readiness {
    READINESS_NONE,
    READINESS_NO_VICTIMS, // it is entitled to quota that others use, and cannot evict them
    READINESS_EVICT_OWN,  // some of its victims are of its own account
    READINESS_RECLAIM,    // all its victims are borrowers
    READINESS_NO_ROOM,    // it has the quota, but the nodes lack room
    READINESS_START,
};

static inline bool readiness_is_to_evict(enum readiness readiness)
{
    return readiness == READINESS_EVICT_OWN || readiness == READINESS_RECLAIM;
}

// The first job of a class, and the alternative that it would take.
struct nomination {
    uint32_t ticket;
    struct shape *option;
    enum readiness readiness;
    uint32_t borrowing_height; // once its victims are gone; as from cohorts_borrowing_height
    int64_t retry_at;          // when another job is old enough to be its victim; or NEVER
};

// A class whose first job could not start. It is passed over until some job stops, or it changes.
struct parking {
    uint64_t openings;   // the state's, at that time
    uint64_t changed_at; // the class's
    int64_t until;       // or NEVER
};

// The first job of a class, with what orders it.
struct waiter {
    uint32_t ticket;
    uint32_t account;
    int64_t priority;
};

// The waiting classes of one account, as a range of the state's `waiting`.
struct turn {
    size_t next;
    size_t end;
    struct nomination head;
};

// Victims go in this order.
enum victim_standing {
    OF_BORROWER_FROM_US, // its account is outside the one whose quota has room for the newcomer
    OF_OTHER_BORROWER,
    OF_OWN_ACCOUNT,
};

// A running job that may be evicted for its quota.
struct cohort_victim {
    const struct running_job *job;
    uint32_t common_cohort; // the lowest that has both it and the newcomer; NO_INDEX in one account
    enum victim_standing standing;
    int64_t priority;
    int64_t started;
    uint64_t sequence;
    bool bars_borrowing; // it may go only if the newcomer then stays within its quota
    bool is_chosen;
};

// How often jobs of one shape have evicted others, and then been evicted themselves.
struct lost_evictions {
    uint64_t as_of; // the state's `ends`
    uint32_t count;
};

struct cohort_state {
    struct cohort_table table;
    uint64_t openings;            // moves whenever a job stops, or other room may have come free
    uint64_t ends;                // moves whenever a job stops other than as a victim
    ARRAY(struct parking) parked; // by class
    ARRAY(struct lost_evictions) lost; // by shape

    // Scratch.
    ARRAY(struct waiter) waiting; // the first job of each class, by account and then in order
    ARRAY(struct turn) turns;
    ARRAY(struct cohort_charge) withheld; // for heads that wait, until the round ends
    ARRAY(struct cohort_charge) lacking;
    ARRAY(struct cohort_victim) victims;
    struct overlay room;
};

// NULL if no account has nominal quotas. The accounts are borrowed.
struct cohort_state *cohort_state_create(const struct accounts *accounts);
void cohort_state_destroy(struct cohort_state *state);

// A running job is about to leave its nodes.
void cohort_note_stop(struct scheduler *scheduler, const struct running_job *job);

// Whether jobs of the shape may still evict others for quota. Kueue's rules let two jobs evict each
// other for ever, so a shape that keeps losing what it took must wait until some job ends.
bool cohort_may_evict(struct cohort_state *state, const struct shape *shape);

// Adds what is withheld to what the table counts as used if `sign` is 1, or takes it off if -1.
void cohort_count_withheld(struct cohort_state *state, int64_t sign);

// Appends the running jobs that use the balance's resource and flavor, anywhere in its cohorts.
void cohort_list_rivals(const struct scheduler *scheduler, uint32_t balance, ticket_list *rivals);

// Ends the process unless the balances agree with the list of running jobs.
void cohort_check(const struct scheduler *scheduler);

// What orders a job against others that want quota, and decides whom it may evict.
int64_t cohort_priority(const struct accounts *accounts, const struct shape *shape);

static inline const struct cohort_terms *cohort_terms_of(const struct cohort_state *state,
                                                         const struct shape *part)
{
    return &state->table.accounts->associations[part->charges->account].cohort;
}

// cohort_flavors.c

// Judges one alternative of a waiting job. If the readiness is to evict, the victims are left in
// the state's `victims`.
struct nomination cohort_judge(struct scheduler *scheduler, uint32_t ticket, struct shape *option);

// Judges them all, and returns the one that the job's account prefers.
struct nomination cohort_nominate(struct scheduler *scheduler, uint32_t ticket);

// cohort_victims.c

// Chooses running jobs without which the nominated job would have its quota, and marks them in the
// state's `victims`. False if there are none. It may bring the nomination's `retry_at` forward.
bool cohort_choose_victims(struct scheduler *scheduler, struct nomination *nomination);
