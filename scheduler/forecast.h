// For a shape, the nodes in order of when each will first have room for one task, if every job
// runs to its limit. It spares a reservation from releasing all the jobs that end sooner.
// A few are kept, as the same shapes keep reaching the head of the queue, and each is brought up
// to date from the log of changed nodes.
#pragma once

#include "base/heap.h"
#include "scheduler/nodes.h"

// The time of a node that has room already.
#define READY_NOW INT64_MIN

enum { FORECASTS_KEPT = 32 };

struct forecast {
    const struct shape *shape;
    uint64_t as_of;    // a position in the node log
    struct heap ready; // of nodes; one that will never have room is left out
};

struct forecasts {
    const struct nodes *nodes;
    struct forecast kept[FORECASTS_KEPT];
    struct room *scratch; // by node
    struct arena arena;
};

void forecasts_init(struct forecasts *forecasts, const struct nodes *nodes);

// The caller may pop nodes from the heap, but must put them back.
struct heap *forecast_for(struct forecasts *forecasts, const struct shape *shape);
void forecasts_free(struct forecasts *forecasts);
