#include "base/heap.h"

#include "base/numbers.h"

enum { ARITY = 4 };

// One wide comparison takes no branch, and which of two entries is less cannot be predicted.
static wide_int rank(const struct heap_entry *entry)
{
    return (wide_int)entry->key * ((wide_int)1 << 64) + entry->tie;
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
    for (; position > 0 && rank(entry) < rank(&entries[(position - 1) / ARITY]);
         position = (position - 1) / ARITY)
        put(heap, position, entries[(position - 1) / ARITY]);
    return position;
}

static inline size_t lesser(const struct heap_entry *entries, size_t a, size_t b)
{
    return a ^ ((a ^ b) & -(size_t)(rank(&entries[b]) < rank(&entries[a])));
}

static inline size_t sink(struct heap *heap, size_t position, const struct heap_entry *entry)
{
    const struct heap_entry *entries = heap->entries.items;
    size_t count = heap->entries.count;
    for (size_t first; (first = ARITY * position + 1) < count;) {
        size_t best =
            first + ARITY <= count
                ? lesser(entries, first + (rank(&entries[first + 1]) < rank(&entries[first])),
                         first + 2 + (rank(&entries[first + 3]) < rank(&entries[first + 2])))
                : lesser(entries, lesser(entries, first, (first + count) / 2), count - 1);
        if (rank(entry) < rank(&entries[best]))
            break;
        put(heap, position, entries[best]);
        position = best;
    }
    return position;
}

static inline void settle(struct heap *heap, size_t position, struct heap_entry entry)
{
    size_t risen = rise(heap, position, &entry);
    bool may_sink = risen == position && ARITY * position + 1 < heap->entries.count;
    put(heap, may_sink ? sink(heap, position, &entry) : risen, entry);
}

void heap_set(struct heap *heap, uint32_t item, int64_t key, uint64_t tie)
{
    while (heap->positions.count <= item)
        array_push(&heap->positions, NO_INDEX);
    size_t position = heap->positions.items[item];
    if (position == NO_INDEX) {
        array_reserve(&heap->entries, heap->entries.count + 1);
        position = heap->entries.count++;
    }
    settle(heap, position, (struct heap_entry){key, tie, item});
}

void heap_remove(struct heap *heap, uint32_t item)
{
    if (item >= heap->positions.count || heap->positions.items[item] == NO_INDEX)
        return;
    size_t position = heap->positions.items[item];
    heap->positions.items[item] = NO_INDEX;
    struct heap_entry last = array_pop(&heap->entries);
    if (position < heap->entries.count)
        settle(heap, position, last);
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
