// For a shape, the nodes in order of when each will first have room for one task, if every job
// runs to its limit. It spares a reservation from releasing all the jobs that end sooner.
// A few are kept, as the same shapes keep reaching the head of the queue, and each is brought up
// to date from the log of changed nodes. That of a kin's lightest shape serves for all the kin: its
// times are never too late, and are made exact as they come up. While no node changes, a reading
// for the same shape replays what the last one took.
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/nodes.h"

// The time of a node that has room already.
#define READY_NOW HEAP_KEY_MIN

enum { FORECASTS_KEPT = 32 };

typedef ARRAY(struct heap_entry) entry_list;

struct forecast {
    const struct shape *shape;
    uint64_t as_of;    // a position in the node log
    struct heap ready; // of nodes; one that will never have room is left out

    const struct shape *reader; // of the last reading
    entry_list taken;           // out of `ready`, in order
    entry_list moved;           // to be exact for the reader; as they were
};

struct forecasts {
    const struct nodes *nodes;
    struct forecast kept[FORECASTS_KEPT];
    struct node_avail *scratch; // by node; its user may have that of a node that was taken

    // Of the reading that is under way.
    struct forecast *open;
    size_t place;                // in `taken`
    uint64_t *exact_in, reading; // the first by node
    struct arena arena;
};

void forecasts_init(struct forecasts *forecasts, const struct nodes *nodes);
void forecasts_free(struct forecasts *forecasts);

// Outside any reading. NEVER stands for any time after `horizon`.
int64_t forecast_of_node(const struct forecasts *forecasts, uint32_t node,
                         const struct shape *shape, int64_t horizon);

// The slow halves of the next two.
void forecast_open_kept(struct forecasts *forecasts, const struct shape *shape);
void forecast_take_more(struct forecasts *forecasts);

// Begins a reading, and ends the last. A lone node has no order to be found, and its reader winds
// it forward anyway, so it is given as READY_NOW whether it has room or not.
static inline void forecast_open(struct forecasts *forecasts, const struct shape *shape)
{
    forecasts->place = 0;
    if (forecasts->nodes->count > 1)
        forecast_open_kept(forecasts, shape);
}

// The next node, and its time. There must be one.
static inline struct heap_entry forecast_take(struct forecasts *forecasts)
{
    if (forecasts->place == forecasts->open->taken.count)
        forecast_take_more(forecasts);
    return forecasts->open->taken.items[forecasts->place++];
}

// NEVER after the last.
static inline int64_t forecast_next(const struct forecasts *forecasts)
{
    const struct forecast *forecast = forecasts->open;
    return forecasts->place < forecast->taken.count ? forecast->taken.items[forecasts->place].key
                                                    : heap_min_key(&forecast->ready);
}
