// An ordered set of the numbers below a fixed size, as a hierarchical bitmap. Adding, removing and
// stepping to the next or previous member take O(log64 size), however sparse the set is.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define BITSET_NONE SIZE_MAX

// Enough for any size_t, as each layer takes six bits off the size.
enum { BITSET_MAX_DEPTH = 11 };

// Layer 0 has a bit for each number. Each higher layer has a bit for each word of the layer below,
// which is set exactly when that word is not zero. The top layer is one word.
struct bitset {
    uint64_t *layers[BITSET_MAX_DEPTH];
    size_t depth;
};

// Makes an empty set for the numbers below `size`.
void bitset_init(struct bitset *set, size_t size);
void bitset_free(struct bitset *set);

// Adding a member again, or removing a number that is none, does nothing.
void bitset_add(struct bitset *set, size_t number);
void bitset_remove(struct bitset *set, size_t number);

// Returns the smallest member at or above `from`, or BITSET_NONE. `from` may equal the size.
size_t bitset_next(const struct bitset *set, size_t from);

// Returns the largest member at or below `from`, or BITSET_NONE. `from` may equal the size.
size_t bitset_previous(const struct bitset *set, size_t from);
