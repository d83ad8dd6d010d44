// How Ray's autoscaler orders requests, fills one node with them, and scores the result.
#pragma once

#include "scheduler/scaling/ray_round.h"

// Nodes of one type on which the same has been placed.
struct ray_entry {
    uint32_t type;
    int64_t nodes;       // how many it stands for, which may be none
    const int64_t *used; // by running work; NULL for none

    const int64_t *placed; // NULL until something is
    bool matches_selector; // something that was placed on it selects nodes by their labels
};

// A request that is being placed.
struct ray_pending {
    const struct ray_request *request;
    int64_t left;       // how many are still to be placed
    int64_t most_taken; // by any one node, when the nodes were last ranked

    // Its size, by which the requests are sorted.
    size_t resource_count;
    int64_t resources_named;
    double sum;
};

// The requests that are being placed together, the largest first.
struct ray_batch {
    struct ray_pending *items;
    size_t count;
    int64_t max_per_node;
};

// Compared member by member. The greater is the better.
struct ray_score {
    bool matches_selector;
    bool spares_gpus; // false for a node with GPUs on which nothing that was placed asks for one
    int64_t resources_named;

    // Each resource of the node has the term: total x (used / total)^3.
    double least_term;
    double mean_term;
};

struct ray_try {
    int64_t *taken;  // by request of the batch
    int64_t *placed; // all that the node then has of this round's requests
    struct ray_score score;
};

// `max_per_node` is 0 for any number.
struct ray_batch ray_batch_of(const struct ray_round *round, struct ray_requests requests,
                              int64_t max_per_node, struct arena *arena);

// Fills in `result`, whose lists the caller provides. Returns whether the node takes anything.
bool ray_try_node(const struct ray_round *round, const struct ray_entry *node,
                  const struct ray_batch *batch, struct ray_try *result);

// Positive if `a` is the better, and 0 for a tie.
int ray_compare_scores(const struct ray_score *a, const struct ray_score *b);
