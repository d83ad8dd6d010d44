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

// How many entries end before `time`.
static size_t count_before(const struct release_list *list, int64_t time)
{
    size_t low = 0;
    size_t high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].planned_end < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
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
