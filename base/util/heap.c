#include "base/util/heap.h"

enum { ARITY = 4 };

// The earlier tie takes 1 off its key, so that equal keys need no branch, which would mispredict.
static inline bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
    return a->key - (a->tie < b->tie) < b->key;
}

static void put(struct heap *heap, size_t position, struct heap_entry entry)
{
    heap->entries.items[position] = entry;
    heap->positions.items[entry.item] = (uint32_t)position;
}

// These two move the hole at `position` towards where `entry` belongs, and return its new place.
static inline size_t rise(struct heap *heap, size_t position, const struct heap_entry *entry)
{
    const struct heap_entry *entries = heap->entries.items;
    for (; position > 0 && precedes(entry, &entries[(position - 1) / ARITY]);
         position = (position - 1) / ARITY)
        put(heap, position, entries[(position - 1) / ARITY]);
    return position;
}

static inline size_t lesser(const struct heap_entry *entries, size_t a, size_t b)
{
    return a ^ ((a ^ b) & -(size_t)precedes(&entries[b], &entries[a]));
}

static inline size_t sink(struct heap *heap, size_t position, const struct heap_entry *entry)
{
    const struct heap_entry *entries = heap->entries.items;
    size_t count = heap->entries.count;
    for (size_t first; (first = ARITY * position + 1) < count;) {
        size_t best = first + ARITY <= count
                          ? lesser(entries, first + precedes(&entries[first + 1], &entries[first]),
                                   first + 2 + precedes(&entries[first + 3], &entries[first + 2]))
                          : lesser(entries, lesser(entries, first, (first + count) / 2), count - 1);
        if (precedes(entry, &entries[best]))
            break;
        put(heap, position, entries[best]);
        position = best;
    }
    return position;
}

// Out of line, as is the next, so that adding an item has no registers to save.
__attribute__((noinline)) static void move(struct heap *heap, size_t position, uint32_t item,
                                           int64_t key, uint64_t tie)
{
    struct heap_entry entry = {key, tie, item};
    size_t risen = rise(heap, position, &entry);
    put(heap, risen == position ? sink(heap, position, &entry) : risen, entry);
}

__attribute__((noinline)) static void make_room(struct heap *heap, uint32_t item)
{
    while (heap->positions.count <= item)
        array_push(&heap->positions, NO_INDEX);
    array_reserve(&heap->entries, heap->entries.count + 1);
}

void heap_set(struct heap *heap, uint32_t item, int64_t key, uint64_t tie)
{
    if (item >= heap->positions.count || heap->entries.count == heap->entries.capacity)
        make_room(heap, item);
    struct heap_entry entry = {key, tie, item};
    if (heap->positions.items[item] == NO_INDEX)
        put(heap, rise(heap, heap->entries.count++, &entry), entry);
    else
        move(heap, heap->positions.items[item], item, key, tie);
}

void heap_remove(struct heap *heap, uint32_t item)
{
    if (item >= heap->positions.count || heap->positions.items[item] == NO_INDEX)
        return;
    size_t position = heap->positions.items[item];
    heap->positions.items[item] = NO_INDEX;
    struct heap_entry last = array_pop(&heap->entries);
    if (position < heap->entries.count)
        move(heap, position, last.item, last.key, last.tie);
}

struct heap_entry heap_pop(struct heap *heap)
{
    struct heap_entry top = *heap_top(heap);
    heap->positions.items[top.item] = NO_INDEX;
    struct heap_entry last = array_pop(&heap->entries);
    if (!heap_is_empty(heap))
        put(heap, sink(heap, 0, &last), last);
    return top;
}

void heap_clear(struct heap *heap)
{
    while (!heap_is_empty(heap))
        heap->positions.items[array_pop(&heap->entries).item] = NO_INDEX;
}

void heap_free(struct heap *heap)
{
    array_free(&heap->entries);
    array_free(&heap->positions);
    *heap = (struct heap){0};
}
