// The inside of a scheduler, for its own rules.
#pragma once

#include "scheduler/fit.h"
#include "scheduler/queue.h"
#include "scheduler/reservation.h"
#include "scheduler/rules.h"
#include "scheduler/search.h"

// What a running job holds. These are used again, so a steady run allocates nothing.
struct allocation {
    int64_t planned_end;
    ARRAY(struct holding) holdings;
    ARRAY(struct share) shares;
};

struct scheduler {
    struct rules rules;
    uint64_t seed;
    bool is_forewarned; // of the mix of jobs
    struct catalogue catalogue;
    struct room *empty_rooms; // by pool
    struct arena arena;       // those, and the shapes

    struct nodes nodes;
    struct queue queue;
    ARRAY(struct allocation *) running; // by ticket; NULL while the job waits
    ARRAY(struct allocation *) spare_allocations;
    ARRAY(uint32_t) spare_tickets;

    struct fitter fitter;
    struct search search;
    struct reservation reservation;
    struct decisions decisions;

    // How the last pass left things. While both stand, only a new job can start.
    const struct shape *blocked_head;
    uint64_t blocked_as_of; // a position in the node log
};

static inline bool scheduler_is_as_left(const struct scheduler *scheduler, const struct lane *head)
{
    return scheduler->blocked_head == head->shape &&
           scheduler->blocked_as_of == scheduler->nodes.changes;
}

// The lanes from which a job might pass the head.
static inline const lane_list *scheduler_candidates(struct scheduler *scheduler)
{
    const struct view *free = &scheduler->nodes.free;
    bool only_fresh = scheduler_is_as_left(scheduler, queue_head(&scheduler->queue));
    return queue_lanes_within(&scheduler->queue, only_fresh, free->cpus, free->gpus);
}
