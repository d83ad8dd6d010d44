// Each entry has four children, which halves the depth of a binary heap and keeps the entries that
// are compared close together in memory. Sifting moves a hole, and writes the new entry once.
#include "base/util/heap.h"

// The earlier tie takes 1 off its key, so that equal keys need no branch.
static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
    return a->key - (a->tie < b->tie) < b->key;
}

static bool contains(const struct heap *heap, uint32_t item)
{
    return item < heap->positions.count && heap->positions.items[item] != NO_INDEX;
}

static void put(struct heap *heap, size_t position, struct heap_entry entry)
{
    heap->entries.items[position] = entry;
    heap->positions.items[entry.item] = (uint32_t)position;
}

// Moves the hole up past every parent that `entry` precedes, and returns its new position.
static inline size_t sift_up(struct heap *heap, size_t hole, const struct heap_entry *entry)
{
    const struct heap_entry *entries = heap->entries.items;
    while (hole > 0) {
        size_t parent = (hole - 1) / HEAP_ARITY;
        if (!precedes(entry, &entries[parent]))
            break;
        put(heap, hole, entries[parent]);
        hole = parent;
    }
    return hole;
}

// Of two positions, the one whose entry comes first. No processor can predict which that is, so it
// is worked out without a branch.
static size_t first_of(const struct heap_entry *entries, size_t a, size_t b)
{
    return a + (b - a) * precedes(&entries[b], &entries[a]);
}

// Returns the position of the child that precedes its siblings. There must be a child.
static size_t min_child(const struct heap *heap, size_t parent)
{
    const struct heap_entry *entries = heap->entries.items;
    size_t first = HEAP_ARITY * parent + 1;
    if (first + HEAP_ARITY <= heap->entries.count) {
        size_t left = first_of(entries, first, first + 1);
        size_t right = first_of(entries, first + 2, first + 3);
        return first_of(entries, left, right);
    }

    // Of three children or fewer, each is the first, the middle one or the last.
    size_t last = heap->entries.count - 1;
    size_t middle = (first + last) / 2;
    return first_of(entries, first_of(entries, first, middle), last);
}

// Moves the hole down past every child that precedes `entry`, and returns its new position.
static inline size_t sift_down(struct heap *heap, size_t hole, const struct heap_entry *entry)
{
    const struct heap_entry *entries = heap->entries.items;
    while (HEAP_ARITY * hole + 1 < heap->entries.count) {
        size_t child = min_child(heap, hole);
        if (precedes(entry, &entries[child]))
            break;
        put(heap, hole, entries[child]);
        hole = child;
    }
    return hole;
}

// Overwrites the entry at `hole`, and restores the heap's order.
static void replace(struct heap *heap, size_t hole, struct heap_entry entry)
{
    size_t position = sift_up(heap, hole, &entry);
    if (position == hole)
        position = sift_down(heap, hole, &entry);
    put(heap, position, entry);
}

void heap_set(struct heap *heap, uint32_t item, int64_t key, uint64_t tie)
{
    struct heap_entry entry = {.key = key, .tie = tie, .item = item};
    if (contains(heap, item)) {
        replace(heap, heap->positions.items[item], entry);
        return;
    }

    while (heap->positions.count <= item)
        array_push(&heap->positions, NO_INDEX);
    array_push(&heap->entries, entry);

    size_t position = sift_up(heap, heap->entries.count - 1, &entry);
    put(heap, position, entry);
}

void heap_remove(struct heap *heap, uint32_t item)
{
    if (!contains(heap, item))
        return;

    size_t hole = heap->positions.items[item];
    heap->positions.items[item] = NO_INDEX;

    struct heap_entry last = array_pop(&heap->entries);
    if (hole < heap->entries.count)
        replace(heap, hole, last);
}

struct heap_entry heap_pop(struct heap *heap)
{
    struct heap_entry top = *heap_top(heap);
    heap->positions.items[top.item] = NO_INDEX;

    struct heap_entry last = array_pop(&heap->entries);
    if (!heap_is_empty(heap))
        put(heap, sift_down(heap, 0, &last), last);
    return top;
}

void heap_clear(struct heap *heap)
{
    for (size_t position = 0; position < heap->entries.count; position++) {
        uint32_t item = heap->entries.items[position].item;
        heap->positions.items[item] = NO_INDEX;
    }
    heap->entries.count = 0;
}

void heap_free(struct heap *heap)
{
    array_free(&heap->entries);
    array_free(&heap->positions);
    *heap = (struct heap){0};
}
