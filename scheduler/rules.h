// The rows of the policy tables. A new rule is a file with one function, and a row in policy.c.
#pragma once

#include "scheduler/policy.h"
#include "scheduler/scheduler.h"

struct gauge;
struct search;
struct view;

struct order {
    const char *name;
    // Lower goes first; jobs with equal keys go in the order they were submitted.
    int64_t (*key)(const struct submission *job);
    bool uses_limits;
};

// A job to start, and the room that it may use.
struct choice {
    uint32_t ticket; // NO_INDEX for none
    const struct view *view;
};

struct backfill {
    const char *name;
    // The next job to start while the head of the queue does not fit.
    struct choice (*next)(struct scheduler *scheduler, int64_t now);
    bool uses_limits;
};

struct placement {
    const char *name;
    // Calls search_offer with nodes, best first, until it returns true.
    void (*offer)(struct search *search);
    const struct gauge *gauge; // for placement_by_waste; else NULL
};

struct rules {
    const struct order *order;
    const struct backfill *backfill;
    const struct placement *placement;
};

struct rules rules_of(const struct policy *policy);

int64_t order_fifo(const struct submission *job);
int64_t order_sjf(const struct submission *job);

struct choice backfill_none(struct scheduler *scheduler, int64_t now);
struct choice backfill_greedy(struct scheduler *scheduler, int64_t now);
struct choice backfill_easy(struct scheduler *scheduler, int64_t now);

void placement_first_fit(struct search *search);
void placement_best_fit(struct search *search);
void placement_spread(struct search *search);
void placement_random(struct search *search);
void placement_by_waste(struct search *search);

extern const struct gauge FGD, LEAST_WASTE;
