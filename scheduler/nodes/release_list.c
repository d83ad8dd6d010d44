#include "scheduler/nodes/release_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/util/memory.h"

enum { MIN_SPARE = 8 };

// Moves the entries to the middle of a new block.
static void recentre(struct release_list *list)
{
    size_t spare = list->count + MIN_SPARE;
    size_t capacity = spare + list->count + spare;
    struct release *block = memory_resize(NULL, capacity, sizeof *block);
    if (list->count > 0)
        memcpy(block + spare, list->items, list->count * sizeof *block);

    free(list->block);
    list->block = block;
    list->items = block + spare;
    list->capacity = capacity;
}

// How many entries end before `time`. The search has no branch on the comparison, which no
// processor could predict.
static size_t count_before(const struct release_list *list, int64_t time)
{
    if (list->count == 0)
        return 0;

    size_t low = 0;
    for (size_t size = list->count; size > 1; size -= size / 2) {
        size_t half = size / 2;
        low += half * (list->items[low + half - 1].planned_end < time);
    }
    return low + (list->items[low].planned_end < time);
}

void release_list_add(struct release_list *list, struct release release)
{
    if (list->items == list->block || list->items + list->count == list->block + list->capacity)
        recentre(list);

    size_t before = count_before(list, release.planned_end);
    size_t after = list->count - before;
    struct release *items = list->items;
    if (before < after) {
        memmove(items - 1, items, before * sizeof *items);
        list->items--;
    } else {
        memmove(items + before + 1, items + before, after * sizeof *items);
    }

    list->items[before] = release;
    list->count++;
}

void release_list_remove(struct release_list *list, struct release release)
{
    struct release *items = list->items;
    size_t before = count_before(list, release.planned_end);
    while (before < list->count && items[before].alloc != release.alloc)
        before++;
    INVARIANT(before < list->count);

    size_t after = list->count - before - 1;
    if (before < after) {
        memmove(items + 1, items, before * sizeof *items);
        list->items++;
    } else {
        memmove(items + before, items + before + 1, after * sizeof *items);
    }
    list->count--;
}

void release_list_free(struct release_list *list)
{
    free(list->block);
}
