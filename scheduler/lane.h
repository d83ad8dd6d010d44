// The waiting jobs of one shape, in queue order: a treap in which each entry also knows the
// shortest limit beneath it. Every operation takes O(log n), and that includes finding the first
// job short enough to backfill. Entries are indexed by ticket; a lane is named by its root.
#pragma once

#include <stdbool.h>

#include "base/array.h"

struct lane_entry {
    int64_t key;       // from the order rule
    uint64_t sequence; // counts submissions
    int64_t limit;
    int64_t least_limit;
    uint32_t left, right;
    uint32_t weight;
    uint32_t lane;
};

static inline bool entry_precedes(const struct lane_entry *a, const struct lane_entry *b)
{
    return a->key < b->key || (a->key == b->key && a->sequence < b->sequence);
}

// The caller sets key, sequence and limit. Both return the new root; NO_INDEX is an empty lane.
uint32_t lane_insert(struct lane_entry *entries, uint32_t root, uint32_t ticket);
uint32_t lane_erase(struct lane_entry *entries, uint32_t root, uint32_t ticket);

// The first job whose limit is at most `limit`, or NO_INDEX. The lane must not be empty.
static inline uint32_t lane_first_within(const struct lane_entry *entries, uint32_t root,
                                         int64_t limit)
{
    if (entries[root].least_limit > limit)
        return NO_INDEX;
    for (;;) {
        const struct lane_entry *entry = &entries[root];
        if (entry->left != NO_INDEX && entries[entry->left].least_limit <= limit)
            root = entry->left;
        else if (entry->limit <= limit)
            return root;
        else
            root = entry->right;
    }
}

// The job after this one, which need not be in the lane any more; or NO_INDEX.
static inline uint32_t lane_after(const struct lane_entry *entries, uint32_t root, uint32_t ticket)
{
    uint32_t after = NO_INDEX;
    while (root != NO_INDEX) {
        bool is_later = entry_precedes(&entries[ticket], &entries[root]);
        after = is_later ? root : after;
        root = is_later ? entries[root].left : entries[root].right;
    }
    return after;
}
