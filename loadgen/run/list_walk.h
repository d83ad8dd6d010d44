// Says which call comes next in one list of the head's jobs.
//
// Most APIs send a list in one answer. Where jobs run as pods, a list goes through several
// collections, and through each of them page by page.
#pragma once

#include "loadgen/targets/target.h"

struct list_walk {
    bool wants[COLLECTIONS];

    // The next call. `page` is empty for a collection's first.
    enum collection collection;
    byte_array page;
    size_t pages_read;

    byte_array versions[COLLECTIONS]; // of those that have been read to their end
};

enum walk_step {
    WALK_GOES_ON,
    WALK_DONE,
    WALK_ENDLESS, // the head names more pages than there can be
};

// Every list has the jobs. The caller frees the walk.
struct list_walk list_walk_begin(bool with_pods, bool with_events);
void list_walk_free(struct list_walk *walk);

// Moves on after a page, of which `envelope` is all but the items.
enum walk_step list_walk_advance(struct list_walk *walk, const struct target *target,
                                 struct span envelope);
