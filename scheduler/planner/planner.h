// Makes reservations in an availability profile: each at the earliest time at which the job fits
// for its whole duration, beside the reservations made before it.
#pragma once

#include "scheduler/nodes/fit.h"
#include "scheduler/nodes/switch_slots.h"
#include "scheduler/planner/forecast.h"
#include "scheduler/planner/one_node_search.h"
#include "scheduler/planner/profile.h"

// How coarse reservations are. Slurm's are coarse, to keep its own backfill cheap.
struct reservation_precision {
    bool takes_whole_nodes;
    int64_t window;     // a job that could start only further ahead gets no reservation; or NEVER
    int64_t resolution; // both ends of a reservation are rounded down to a multiple of this
};

#define EXACT_RESERVATIONS ((struct reservation_precision){.window = NEVER, .resolution = 1})

// A node in a search, at one step of its timeline.
struct node_cursor {
    uint32_t node;
    uint32_t position; // in the forecast's heap
    size_t step;
    int64_t slots;      // no more than these last for the job's duration
    int64_t next_step;  // when that begins; or NEVER
    int64_t next_child; // when the next of its children in the forecast is to be reached; or NEVER
    bool is_listed;     // in `with_slots`
};

// What a reservation is wanted for.
struct reservation_request {
    const struct shape *shape;
    int64_t duration;
    int64_t not_before; // the caller knows that the job does not fit sooner; it may give 0
};

struct planner {
    struct profile profile;
    struct forecasts forecasts;
    struct fitter *fitter;

    // Scratch for one search.
    struct one_node_search one_node;
    const struct heap *forecast;
    ARRAY(struct node_cursor) cursors;
    ARRAY(uint32_t) with_slots;       // the cursors that may have slots
    struct heap next_steps;           // of cursors, by their next step or child
    struct heap preference;           // of cursors, in the order in which the job takes nodes
    struct switch_slots switch_slots; // of the cursors
    struct gang gang;

    // The last reservation.
    struct allocation found; // it has no nodes if the job got none
    int64_t reserved_from;
};

// The fitter is borrowed. Its nodes must keep release lists. The planner must not be moved.
void planner_init(struct planner *planner, struct fitter *fitter);
void planner_free(struct planner *planner);

// Adds a reservation to the profile, and returns when the job could start. If that is beyond the
// window, the job gets no reservation, and the true time may be later still.
int64_t planner_reserve(struct planner *planner, struct reservation_request request,
                        struct reservation_precision precision);
