// A placement rule chooses the nodes for a job. Each is one file in this folder, a line below, and
// a row in policies/policy.c.
#pragma once

#include "scheduler/placement/node_search.h"

// Only `offer` is required.
struct placement_rule {
    // Calls search_offer with nodes, the best first, until that returns true.
    void (*offer)(struct node_search *search, void *state);

    // The rule's own state, for one scheduler.
    void *(*create)(const struct nodes *nodes);
    void (*destroy)(void *state);

    // For a rule that learns the mix of jobs: there are so many more of this shape.
    void (*learn)(void *state, const struct shape *shape, int64_t jobs);

    // For a rule that counts more of a job than what it takes: the job now holds this on a node if
    // `sign` is 1, and has given it back if `sign` is -1.
    void (*note_alloc)(void *state, const struct shape *shape, const struct node_alloc *alloc,
                       int32_t sign);

    // Whether `random_bits` can change its choice on a cluster of so many nodes.
    bool (*is_random)(size_t node_count);

    // It chooses among racks by itself. For other rules the placer keeps a job to few racks.
    bool chooses_racks;

    // See fixed_first.h. The schedulers that other rules follow know nothing of what is paid for.
    bool prefers_fixed_pools;

    bool reads_scoring; // that of the search
};

extern const struct placement_rule PLACEMENT_FIRST_FIT;
extern const struct placement_rule PLACEMENT_BEST_FIT;
extern const struct placement_rule PLACEMENT_SPREAD;
extern const struct placement_rule PLACEMENT_RANDOM;
extern const struct placement_rule PLACEMENT_FGD;
extern const struct placement_rule PLACEMENT_LEAST_WASTE;
extern const struct placement_rule PLACEMENT_SLURM;
extern const struct placement_rule PLACEMENT_RAY;
extern const struct placement_rule PLACEMENT_KUBERNETES;
extern const struct placement_rule PLACEMENT_OWN;
