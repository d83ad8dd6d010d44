// A priority queue of small, densely numbered items, such as tickets or nodes: an indexed min-heap
// that is ordered by key and then by tie-breaker. Each item is in it at most once, and can be
// added, moved or removed in O(log n). A zeroed heap is empty.
#pragma once

#include <stdbool.h>

#include "base/util/array.h"

// The lowest key that callers use, for an item that must come first.
#define HEAP_KEY_MIN (INT64_MIN + 1)

// The children of the entry at position p are those from HEAP_ARITY * p + 1 on.
enum { HEAP_ARITY = 4 };

struct heap_entry {
    int64_t key;
    uint64_t tie; // breaks ties; it must be unique, so that the order never depends on history
    uint32_t item;
};

// No entry precedes its parent, and entries[positions[item]].item == item for each item in it.
struct heap {
    ARRAY(struct heap_entry) entries;
    ARRAY(uint32_t) positions; // by item; NO_INDEX for one that is not in the heap
};

// Adds the item, or moves it if it is there already.
void heap_set(struct heap *heap, uint32_t item, int64_t key, uint64_t tie);

// Does nothing if the item is not there.
void heap_remove(struct heap *heap, uint32_t item);

// Removes and returns the first entry. The heap must not be empty.
struct heap_entry heap_pop(struct heap *heap);

// Empties the heap, and keeps its memory for reuse.
void heap_clear(struct heap *heap);

void heap_free(struct heap *heap);

static inline bool heap_is_empty(const struct heap *heap)
{
    return heap->entries.count == 0;
}

// Returns the first entry, which is valid until the heap changes. The heap must not be empty.
static inline const struct heap_entry *heap_top(const struct heap *heap)
{
    return heap->entries.items;
}

// Returns the first entry's key, or INT64_MAX if the heap is empty.
static inline int64_t heap_min_key(const struct heap *heap)
{
    if (heap_is_empty(heap))
        return INT64_MAX;
    return heap_top(heap)->key;
}
