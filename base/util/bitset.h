// An ordered set of numbers below a fixed size. Each layer has a bit for every non-zero word of the
// layer below, so adding, removing and stepping to a neighbour take O(log64 size).
#pragma once

#include <stddef.h>
#include <stdint.h>

#define BITSET_NONE SIZE_MAX

struct bitset {
    uint64_t *layers[11]; // enough for any size_t
    size_t depth;
};

void bitset_init(struct bitset *set, size_t size);
void bitset_free(struct bitset *set);
void bitset_add(struct bitset *set, size_t number);
void bitset_remove(struct bitset *set, size_t number);

// The least member >= `from`, or the greatest <= `from`; else BITSET_NONE. `from` may be the size.
size_t bitset_next(const struct bitset *set, size_t from);
size_t bitset_previous(const struct bitset *set, size_t from);
