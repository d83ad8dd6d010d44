// The times ahead at which advance reservations, such as maintenance, close nodes to the jobs that
// wait. A plan that knew nothing of them would drain nodes for a job that cannot start there.
//
// Only windows that have not begun count. Those that have are in the jobs' variants already; see
// core/variants.h. Magnetic and flexible reservations are left out, since their jobs may run into
// them.
#pragma once

#include "scheduler/limits/reservations.h"

// A job that is planned beyond so many closures of its node is far from starting.
enum { CLOSURES_FORESEEN = 2 };

struct closure {
    struct window window;
    const uint8_t *nodes; // by node: whether it is closed
};

// A zeroed list has none. For any, set `table`, which is borrowed.
struct closures {
    const struct reservation_table *table;
    ARRAY(struct closure) list; // the soonest first
    int64_t first_from;         // when the first begins, or NEVER; the list is right until then
};

void closures_update(struct closures *closures, int64_t now);
void closures_free(struct closures *closures);
