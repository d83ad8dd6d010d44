// The allocations on one node in order of planned end, which is what backfill looks ahead through.
// A zeroed list is empty.
//
// It is a sorted array with spare capacity at both ends, so that adding or removing an entry moves
// only the shorter side. That matters on a node with thousands of jobs, such as the machine of an
// SWF log, where new jobs mostly end last and old ones first.
#pragma once

#include <stddef.h>

#include "scheduler/node_alloc.h"

struct release {
    int64_t planned_end;
    const struct node_alloc *alloc; // borrowed
};

struct release_list {
    struct release *items; // the soonest end first; they lie within `block`
    size_t count;
    struct release *block;
    size_t capacity; // of `block`
};

void release_list_add(struct release_list *list, struct release release);

// The list must have it, with the same planned end.
void release_list_remove(struct release_list *list, struct release release);

void release_list_free(struct release_list *list);
