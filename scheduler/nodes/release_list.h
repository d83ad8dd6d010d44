// One node's holdings in order of planned end. A zeroed list is empty.
// The soonest end is last: most jobs are brief, and so move few others as they come and go. A
// crowded list has room at both ends, and moves whichever side is shorter.
#pragma once

#include <stddef.h>

#include "scheduler/node_alloc.h"

struct lease {
    int64_t planned_end;
    const struct node_alloc *node_alloc;
};

struct release_list {
    struct lease *items;
    size_t count;
    struct lease *block, *block_end; // in which the items lie
};

void release_list_add(struct release_list *leases, struct lease lease);
void release_list_remove(struct release_list *leases, struct lease lease);
void release_list_free(struct release_list *leases);

// Counted from the soonest end.
static inline const struct lease *lease_at(const struct release_list *leases, size_t index)
{
    return &leases->items[leases->count - 1 - index];
}
