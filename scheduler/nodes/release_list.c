#include "scheduler/nodes/release_list.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/util/memory.h"

// Up to this many leases, moving them one by one is quicker than a search and a call of memmove.
enum { FEW_LEASES = 48 };

// Moves them to a new block, with room after them, and before them too if they are many.
static void make_room(struct release_list *leases)
{
    size_t after = leases->count + 8;
    size_t before = leases->count > FEW_LEASES ? leases->count : 0;
    struct lease *block = memory_resize(NULL, before + leases->count + after, sizeof *block);
    if (leases->count > 0)
        memcpy(block + before, leases->items, leases->count * sizeof *block);
    free(leases->block);
    *leases = (struct release_list){block + before, leases->count, block,
                                    block + before + leases->count + after};
}

// How many end no sooner than `time`. The steps are masked, as a branch could not be predicted.
static size_t count_lasting(const struct release_list *leases, int64_t time)
{
    size_t low = 0;
    for (size_t count = leases->count; count > 0; count /= 2)
        low += (count - count / 2) & -(size_t)(leases->items[low + count / 2].planned_end >= time);
    return low;
}

static void add_among_many(struct release_list *leases, struct lease lease)
{
    size_t place = count_lasting(leases, lease.planned_end);
    struct lease *items = leases->items;
    if (place < leases->count / 2)
        memmove(--leases->items, items, place * sizeof *items);
    else
        memmove(items + place + 1, items + place, (leases->count - place) * sizeof *items);
    leases->items[place] = lease;
}

static void remove_among_many(struct release_list *leases, struct lease lease)
{
    struct lease *items = leases->items;
    size_t place = count_lasting(leases, lease.planned_end) - 1;
    while (items[place].node_alloc != lease.node_alloc)
        place--;
    if (place < leases->count / 2)
        memmove(++leases->items, items, place * sizeof *items);
    else
        memmove(items + place, items + place + 1, (leases->count - place - 1) * sizeof *items);
}

void release_list_add(struct release_list *leases, struct lease lease)
{
    bool many = leases->count > FEW_LEASES;
    if (leases->items + leases->count == leases->block_end ||
        (many && leases->items == leases->block))
        make_room(leases);
    if (many) {
        add_among_many(leases, lease);
    } else {
        struct lease *slot = leases->items + leases->count;
        for (; slot > leases->items && slot[-1].planned_end < lease.planned_end; slot--)
            *slot = slot[-1];
        *slot = lease;
    }
    leases->count++;
}

void release_list_remove(struct release_list *leases, struct lease lease)
{
    if (leases->count > FEW_LEASES) {
        remove_among_many(leases, lease);
    } else {
        struct lease *slot = leases->items + leases->count - 1;
        for (struct lease carried = *slot; carried.node_alloc != lease.node_alloc;) {
            struct lease displaced = *--slot;
            *slot = carried;
            carried = displaced;
        }
    }
    leases->count--;
}

void release_list_free(struct release_list *leases)
{
    free(leases->block);
}
