// The rows of the policy tables. A new rule is a file with one function, and a row in policy.c.
#pragma once

#include "scheduler/policy.h"
#include "scheduler/scheduler.h"

struct scorer;
struct search;
struct shape;

// A job's rank is its key plus its shape's bias; either function may be NULL for 0. Lower goes
// first, and equals go in the order they were submitted. Keys are not negative.
struct order {
    const char *name;
    int64_t (*key)(const struct policy *policy, const struct submission *job);
    int64_t (*bias)(struct scheduler *scheduler, const struct shape *shape);
    // The worst rank that a job of the shape can have now. Only with `prepare`; it may be NULL.
    int64_t (*ceiling)(const struct scheduler *scheduler, const struct shape *shape);
    void (*prepare)(struct scheduler *scheduler); // before each pass, if the biases need that
    bool moves;                                   // a start changes the biases
    bool uses_limits, uses_priorities;
};

struct backfill {
    const char *name;
    // Starts jobs while the head of the queue does not fit. True if it may start more when it is
    // called again.
    bool (*advance)(struct scheduler *scheduler);
    bool uses_limits;
    bool lets_all_evict; // not only the head
};

// When the queue is served, and how far.
struct cycle {
    const char *name;
    void (*run)(struct scheduler *scheduler);
};

struct placement {
    const char *name;
    // Calls search_offer with nodes, best first, until it returns true.
    void (*offer)(struct search *search);
    const struct scorer *scorer; // for placement_by_waste; else NULL
};

struct rules {
    const struct order *order;
    const struct backfill *backfill;
    const struct placement *placement;
    const struct cycle *cycle;
};

struct rules rules_of(const struct policy *policy);

int64_t key_by_limit(const struct policy *policy, const struct submission *job);
int64_t key_by_age(const struct policy *policy, const struct submission *job);
int64_t bias_by_priority(struct scheduler *scheduler, const struct shape *shape);
int64_t bias_by_use(struct scheduler *scheduler, const struct shape *shape);
int64_t slurm_key(const struct policy *policy, const struct submission *job);
int64_t slurm_bias(struct scheduler *scheduler, const struct shape *shape);
int64_t slurm_ceiling(const struct scheduler *scheduler, const struct shape *shape);
void slurm_prepare(struct scheduler *scheduler);

bool backfill_greedy(struct scheduler *scheduler);
bool backfill_easy(struct scheduler *scheduler);
bool backfill_conservative(struct scheduler *scheduler);
bool backfill_whole_node(struct scheduler *scheduler);

void cycle_instant(struct scheduler *scheduler);
void cycle_slurm(struct scheduler *scheduler);

void placement_first_fit(struct search *search);
void placement_best_fit(struct search *search);
void placement_spread(struct search *search);
void placement_random(struct search *search);
void placement_by_waste(struct search *search);
void placement_slurm(struct search *search);
void placement_ray(struct search *search);

extern const struct scorer FGD, LEAST_WASTE;
