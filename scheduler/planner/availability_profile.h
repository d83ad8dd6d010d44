// Reservations for any number of jobs, made one after another within a pass. A node that takes
// part gets a profile: its room from each time on. Nodes are opened in the order of a forecast, so
// a reservation costs the nodes that have room by its time, not the whole cluster.
#pragma once

#include "scheduler/nodes/fit.h"
#include "scheduler/planner/backfill_depth.h"
#include "scheduler/planner/forecast.h"

struct grain {
    bool takes_whole_nodes;
    int64_t window;     // a job that could start only later gets no reservation
    int64_t resolution; // both ends of one are rounded down to this
};

#define EXACT_GRAIN ((struct grain){false, NEVER, 1})

struct stage {
    int64_t from;
    struct node_avail room;
};

struct profile {
    ARRAY(struct stage) stages; // none until the node is opened
    bool is_claimed;
};

// A node in a search, at one of its stages.
struct cursor {
    uint32_t node;
    size_t stage;
    int64_t ready; // its key in the forecast
    int64_t slots; // at most
    bool is_listed;
};

struct plan {
    struct forecasts *forecasts;
    struct fitter *fitter;
    int64_t now;
    struct grain grain;
    struct backfill_depth depth;
    struct profile *profiles; // by node; made on demand
    ARRAY(uint32_t) opened, claimed;
    struct arena stage_arena;

    ARRAY(struct cursor) cursors;
    ARRAY(uint32_t) roomy; // those that may have slots
    struct heap turns, order;
    struct gang gang;
    struct allocation found;
    struct overlay overlay;
};

void plan_init(struct plan *plan, struct forecasts *forecasts, struct fitter *fitter);
void plan_free(struct plan *plan);

// Forgets all reservations.
void plan_begin(struct plan *plan, int64_t now, struct grain grain);

// Reserves the earliest room after now, and returns its time; NEVER if it got none.
int64_t plan_reserve(struct plan *plan, const struct shape *shape, int64_t duration);

// What a job that starts now may use: one of this shape, or with NULL of any. It is valid until the
// next call on the plan.
const struct avail_view *plan_view(struct plan *plan, const struct shape *shape, int64_t duration);
void plan_note_start(struct plan *plan, const struct allocation *allocation);
