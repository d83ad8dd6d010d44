// Finds the earliest start in a profile for a job that runs on one node, as most do. The planner's
// general search gives the same answer, but goes through the steps of all nodes together. Here each
// node is judged by itself, and its timeline remembers the answer for the next job of an array.
#pragma once

#include "scheduler/planner/forecast.h"
#include "scheduler/planner/profile.h"

// A search that the next job of an array can go on with, since reservations only make times later.
struct resumable_search {
    const struct shape *shape;
    int64_t duration;
    uint64_t version; // of the forecasts and the profile
    struct heap
        candidates; // of positions in the forecast's heap, by a time before which none starts
};

// A zeroed one needs only its two pointers, which are borrowed.
struct one_node_search {
    struct profile *profile;
    struct forecasts *forecasts;
    ARRAY(uint32_t) positions; // scratch: in a forecast's heap

    // The jobs of an array often have two limits between them.
    struct resumable_search recent[2];
    size_t latest; // an index into `recent`
};

struct node_start {
    int64_t time; // NEVER if there is none
    uint32_t node;
};

static inline bool shape_runs_on_one_node(const struct shape *shape)
{
    return (shape->tasks == 1 || shape->max_nodes == 1) && !shape->network;
}

// The shape must not be one that is placed by its fit. Among equal times, a node that has no slot
// now comes first, and then the lowest number.
struct node_start one_node_search_run(struct one_node_search *search, const struct shape *shape,
                                      int64_t duration);

void one_node_search_free(struct one_node_search *search);
