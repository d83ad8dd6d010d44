// The waiting jobs of one class, in queue order. They differ at most in memory and in limit.
//
// The tree is a treap: a search tree by queue order, and at the same time a heap by a random
// `heap_priority`, which keeps its depth at O(log n). Each entry also knows the least limit and the
// least size in its subtree. So the first job that is short or small enough to backfill is found
// without a look at the jobs before it.
//
// The entries of all trees lie in one array, indexed by ticket. A tree is named by the ticket of
// its root, and NO_INDEX is an empty tree.
//
// class_order.h keeps whole classes in such trees too.
#pragma once

#include <stdbool.h>

#include "base/util/array.h"

struct queue_entry {
    // Set by the caller, before the job is inserted.
    int64_t key;       // from the order rule
    uint64_t sequence; // counts submissions, and breaks ties
    int64_t limit;     // as planned: never NEVER
    int64_t size;      // the memory of each task
    uint32_t shape;
    uint32_t job_class;

    // Kept by the tree.
    int64_t min_limit; // in this subtree
    int64_t min_size;  // in this subtree
    uint32_t left;
    uint32_t right;
    uint32_t next;          // in order; NO_INDEX for the last
    uint32_t heap_priority; // no child has a higher one
};

static inline bool entry_precedes(const struct queue_entry *a, const struct queue_entry *b)
{
    if (a->key != b->key)
        return a->key < b->key;
    return a->sequence < b->sequence;
}

// Both return the new root.
uint32_t job_tree_insert(struct queue_entry *entries, uint32_t root, uint32_t ticket);
uint32_t job_tree_remove(struct queue_entry *entries, uint32_t root, uint32_t ticket);

// Gives the jobs new keys, which are in their present order. Returns the new root.
uint32_t job_tree_set_keys(struct queue_entry *entries, uint32_t root, const int64_t *keys);

bool job_tree_has(const struct queue_entry *entries, uint32_t root, uint32_t ticket);

// Which jobs a search wants. A job matches if its size is below `size_below`; or if it is
// short, with a limit of at most `short_limit`, and its size is below `short_size_below`.
struct job_filter {
    int64_t size_below;
    int64_t short_size_below;
    int64_t short_limit;
};

static inline bool job_filter_matches(const struct job_filter *filter, int64_t size, int64_t limit)
{
    if (size < filter->size_below)
        return true;
    return limit <= filter->short_limit && size < filter->short_size_below;
}

// The first job that matches, or NO_INDEX.
uint32_t job_tree_find(const struct queue_entry *entries, uint32_t root,
                       const struct job_filter *filter);

// The same among the jobs after `ticket`.
uint32_t job_tree_find_after(const struct queue_entry *entries, uint32_t root, uint32_t ticket,
                             const struct job_filter *filter);

// The tree must not be empty.
uint32_t job_tree_first(const struct queue_entry *entries, uint32_t root);

// The job after `ticket`, which need not be in the tree any more; or NO_INDEX.
uint32_t job_tree_next(const struct queue_entry *entries, uint32_t root, uint32_t ticket);

// Ends the process unless the tree's invariants hold. Returns the number of its jobs.
uint32_t job_tree_check(const struct queue_entry *entries, uint32_t root);
