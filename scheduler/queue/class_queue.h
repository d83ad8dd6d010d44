// Waiting jobs that differ at most in memory and limit, in queue order: a treap in which each entry
// also knows the least of both beneath it. So the first job that is short or light enough to
// backfill is found without a look at the rest. Entries are indexed by ticket; a lane is named by
// its root.
#pragma once

#include <stdbool.h>

#include "base/util/array.h"

struct class_queue_entry {
    int64_t key;       // from the order rule
    uint64_t sequence; // counts submissions
    int64_t limit, min_limit;
    int64_t memory, min_memory;
    uint32_t left, right;
    uint32_t weight;
    uint32_t shape, lane;
};

static inline bool entry_precedes(const struct class_queue_entry *a,
                                  const struct class_queue_entry *b)
{
    return a->key < b->key || (a->key == b->key && a->sequence < b->sequence);
}

// The caller sets key, sequence, limit and memory. Both return the new root; NO_INDEX is an empty
// lane.
uint32_t class_queue_insert(struct class_queue_entry *entries, uint32_t root, uint32_t ticket);
uint32_t class_queue_erase(struct class_queue_entry *entries, uint32_t root, uint32_t ticket);

// Jobs with less memory than `any_below` pass; and with less than `brief_below`, those within
// `limit`.
struct sieve {
    int64_t any_below, brief_below, limit;
};

static inline bool sieve_passes(struct sieve sieve, int64_t memory, int64_t limit)
{
    return memory < sieve.any_below || (memory < sieve.brief_below && limit <= sieve.limit);
}

// The first job that passes, or NO_INDEX.
uint32_t class_queue_first_passing(const struct class_queue_entry *entries, uint32_t root,
                                   const struct sieve *sieve);

// The job after this one, which need not be in the lane any more; or NO_INDEX.
static inline uint32_t class_queue_after(const struct class_queue_entry *entries, uint32_t root,
                                         uint32_t ticket)
{
    uint32_t after = NO_INDEX;
    while (root != NO_INDEX) {
        bool is_later = entry_precedes(&entries[ticket], &entries[root]);
        after = is_later ? root : after;
        root = is_later ? entries[root].left : entries[root].right;
    }
    return after;
}

// The lane must not be empty.
static inline uint32_t class_queue_first(const struct class_queue_entry *entries, uint32_t root)
{
    while (entries[root].left != NO_INDEX)
        root = entries[root].left;
    return root;
}
