#include "scheduler/nodes/release_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/util/memory.h"

enum { MIN_SPARE = 8 };

// Up to this length, one walk from the end is quicker than a search and a move.
enum { MAX_SHORT_COUNT = 32 };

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

// How many entries end before `time`. The list must not be empty. The search has no branch on the
// comparison, which no processor could predict.
static size_t count_before(const struct release_list *list, int64_t time)
{
    size_t low = 0;
    for (size_t size = list->count; size > 1; size -= size / 2) {
        size_t half = size / 2;
        low += half * (list->items[low + half - 1].planned_end < time);
    }
    return low + (list->items[low].planned_end < time);
}

static void add_to_short_list(struct release_list *list, struct release release)
{
    struct release *hole = list->items + list->count;
    for (; hole > list->items && hole[-1].planned_end >= release.planned_end; hole--)
        *hole = hole[-1];
    *hole = release;
    list->count++;
}

static void remove_from_short_list(struct release_list *list, const struct node_alloc *alloc)
{
    INVARIANT(list->count > 0);
    list->count--;

    // Each entry takes the place of the one before it, until that is the one to remove.
    struct release displaced = list->items[list->count];
    for (size_t index = list->count; displaced.alloc != alloc; index--) {
        INVARIANT(index > 0);
        struct release earlier = list->items[index - 1];
        list->items[index - 1] = displaced;
        displaced = earlier;
    }
}

void release_list_add(struct release_list *list, struct release release)
{
    if (list->items == list->block || list->items + list->count == list->block + list->capacity)
        recentre(list);
    if (list->count < MAX_SHORT_COUNT) {
        add_to_short_list(list, release);
        return;
    }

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
    if (list->count <= MAX_SHORT_COUNT) {
        remove_from_short_list(list, release.alloc);
        return;
    }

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
