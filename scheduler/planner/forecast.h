// A forecast lists the nodes in order of when each will first have a slot for a shape, if every
// running job lasts until its limit. A reservation reads the list only as far as it must, and so
// never looks at the jobs on the other nodes.
//
// Three things keep forecasts cheap:
// - They are cached, since the same shapes keep coming first in the queue. A cached one catches up
//   from the log of changed nodes.
// - One forecast serves all shapes that differ only in memory, whoever's jobs they are. It is made
//   for the smallest of them, whose times are never later than another's. A time is made exact only
//   when its node comes up next.
// - While no node changes, a second reading for the same shape replays what the first one took.
//
// There is one reading at a time: forecast_open, and then any number of forecast_take.
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/nodes.h"

// The time of a node that has a slot already.
#define READY_NOW HEAP_KEY_MIN

typedef ARRAY(struct heap_entry) heap_entry_list;

struct forecast {
    const struct shape *shape; // the one that it was made for
    uint64_t as_of;            // a position in the node log
    struct heap ready;         // of nodes, by time; one that will never have a slot is left out

    // What the last reading did to `ready`, so that it can be replayed or undone.
    const struct shape *reader;
    heap_entry_list taken;     // in order
    heap_entry_list corrected; // the entries that were made exact for `reader`, as they were before
};

struct forecasts {
    const struct nodes *nodes;
    struct forecast *cached;
    size_t cached_count;
    struct heap lone_node; // the forecast for every shape, on a cluster of one node
    struct node_avail *scratch_by_pool;

    // The shapes that share a forecast make a family. Families are numbered from 0.
    struct intern family_keys;
    ARRAY(const struct shape *) smallest; // by family
    ARRAY(uint32_t) family_of_class;      // by job class; NO_INDEX until it is needed

    // The reading that is under way.
    struct forecast *open;
    size_t next_taken;  // an index into its `taken`
    uint64_t reading;   // counts the readings
    uint64_t remakes;   // how often a place in the cache has gone to another shape
    uint64_t *exact_in; // by node: the last reading in which its time was made exact

    struct arena arena;
};

// The nodes are borrowed, and must keep release lists.
void forecasts_init(struct forecasts *forecasts, const struct nodes *nodes);
void forecasts_free(struct forecasts *forecasts);

// When one node will first have a slot for the shape. Any time after `horizon` is given as NEVER.
int64_t forecast_of_node(const struct forecasts *forecasts, uint32_t node,
                         const struct shape *shape, int64_t horizon);

// Ends the last reading, and returns a heap of the nodes by a time before which each has no slot
// for the shape. It lacks those that never will.
const struct heap *forecast_lower_bounds(struct forecasts *forecasts, const struct shape *shape);

// Begins a reading, and ends the last one. The shape must not be one that is placed by its fit.
// On a cluster of one node there is no order to find, so that node is given as READY_NOW whether it
// has a slot or not.
void forecast_open(struct forecasts *forecasts, const struct shape *shape);

// The time of the next node; NEVER if there is none.
static inline int64_t forecast_next_time(const struct forecasts *forecasts)
{
    const struct forecast *forecast = forecasts->open;
    if (forecasts->next_taken < forecast->taken.count)
        return forecast->taken.items[forecasts->next_taken].key;
    return heap_min_key(&forecast->ready);
}

struct ready_node {
    uint32_t node;
    int64_t time;
};

// Takes the next node. There must be one.
struct ready_node forecast_take(struct forecasts *forecasts);
