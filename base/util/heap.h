// An indexed 4-ary min-heap of small dense numbers ("items"), ordered by key and then by tie.
// Each item is in it at most once, and can be moved or removed in O(log n). A zeroed heap is empty.
#pragma once

#include <stdbool.h>

#include "base/util/array.h"

#define HEAP_KEY_MIN (INT64_MIN + 1)

struct heap_entry {
    int64_t key;  // at least HEAP_KEY_MIN
    uint64_t tie; // unique, so that the order never depends on the heap's history
    uint32_t item;
};

struct heap {
    ARRAY(struct heap_entry) entries;
    ARRAY(uint32_t) positions; // by item; NO_INDEX when it is not in the heap
};

// Adds the item, or moves it if it is there.
void heap_set(struct heap *heap, uint32_t item, int64_t key, uint64_t tie);
// Does nothing if the item is not there.
void heap_remove(struct heap *heap, uint32_t item);
struct heap_entry heap_pop(struct heap *heap);
void heap_clear(struct heap *heap);
void heap_free(struct heap *heap);

static inline bool heap_is_empty(const struct heap *heap)
{
    return heap->entries.count == 0;
}

static inline const struct heap_entry *heap_top(const struct heap *heap)
{
    return heap->entries.items;
}

// INT64_MAX when the heap is empty.
static inline int64_t heap_min_key(const struct heap *heap)
{
    return heap_is_empty(heap) ? INT64_MAX : heap_top(heap)->key;
}
