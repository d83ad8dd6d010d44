#include "base/heap.h"

enum { ARITY = 4 };

// Written without short circuits: which of two entries is less cannot be predicted.
static bool before(const struct heap_entry *a, const struct heap_entry *b)
{
    return (a->key < b->key) | ((a->key == b->key) & (a->tie < b->tie));
}

static void put(struct heap *heap, size_t position, struct heap_entry entry)
{
    heap->entries.items[position] = entry;
    heap->positions.items[entry.item] = (uint32_t)position;
}

// Moves the hole at `position` up or down to where `entry` belongs, and fills it.
static void settle(struct heap *heap, size_t position, struct heap_entry entry)
{
    const struct heap_entry *entries = heap->entries.items;
    size_t count = heap->entries.count;
    while (position > 0 && before(&entry, &entries[(position - 1) / ARITY])) {
        put(heap, position, entries[(position - 1) / ARITY]);
        position = (position - 1) / ARITY;
    }
    for (size_t first; (first = ARITY * position + 1) < count;) {
        size_t end = first + ARITY < count ? first + ARITY : count;
        size_t best = first;
        for (size_t child = first + 1; child < end; child++)
            best = before(&entries[child], &entries[best]) ? child : best;
        if (!before(&entries[best], &entry))
            break;
        put(heap, position, entries[best]);
        position = best;
    }
    put(heap, position, entry);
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
    heap_remove(heap, top.item);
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
