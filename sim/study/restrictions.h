// Restrictions are what holds jobs back however many nodes are free. A plan that finds no cluster
// large enough simulates without them, to learn whether they are the reason.
#pragma once

#include "sim/engine/replication.h"

enum restriction {
    RESTRICTION_LIMITS, // of accounts and QOS
    RESTRICTION_LICENCES,
    RESTRICTION_QUOTAS, // and the throttles of arrays
    RESTRICTION_RESERVATIONS,
    RESTRICTION_DEPENDENCIES, // and whatever else keeps a job out of the queue
    RESTRICTIONS,
};

// As a summary writes them.
extern const char *const RESTRICTION_NAMES[RESTRICTIONS];

// A bit for each restriction.
typedef uint32_t restriction_set;

static inline restriction_set restriction_bit(enum restriction restriction)
{
    return 1U << restriction;
}

// Those that a prepared replication has.
restriction_set restrictions_of(const struct replication *run);

// Takes these out of a prepared replication, which then borrows from the arena.
void restrictions_lift(struct replication *run, restriction_set lifted, struct arena *arena);
