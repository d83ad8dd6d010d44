// An advance reservation: nodes or licences that are set aside for a time that is known ahead. A
// job that is not entitled to it does not start on its nodes if, by its limit, it would run into
// it. Maintenance is a reservation to which nobody is entitled. It borrows its texts and lists.
//
// (The reservations that backfill makes for waiting jobs are another thing; see planner/.)
#pragma once

#include "scheduler/request.h"

struct reservation {
    const char *name;

    // Its nodes are all that any of these three names. A host that the cluster lacks is passed
    // over.
    bool has_all_nodes;
    const char *pool;         // or NULL
    const char *const *hosts; // ends with NULL; or NULL
    const struct resource *licences;

    // It holds from `from` until just before `to`, and again after each `every`.
    int64_t from;  // it may be negative
    int64_t to;    // NEVER if it does not end
    int64_t every; // 0 if it does not recur; else more than its length

    // Who is entitled to it: names joined by '|', or NULL. An account includes those below it. If
    // both lists are given, a job must be in both. A list that begins with '-' names those who are
    // kept out, and admits all others.
    const char *users;
    const char *accounts;

    bool is_magnetic; // entitled jobs may use it without naming it
    bool is_flexible; // its jobs may also use other nodes, and may start before it or run past it
};

// One time for which a reservation holds.
struct window {
    int64_t from;
    int64_t to;
};

// The first window that ends after `time`. If there is none, both its ends are NEVER.
static inline struct window reservation_window(const struct reservation *reservation, int64_t time)
{
    if (time < reservation->to)
        return (struct window){.from = reservation->from, .to = reservation->to};
    if (reservation->every == 0)
        return (struct window){.from = NEVER, .to = NEVER};

    int64_t shift = ((time - reservation->to) / reservation->every + 1) * reservation->every;
    return (struct window){.from = reservation->from + shift, .to = reservation->to + shift};
}
