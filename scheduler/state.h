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
};
