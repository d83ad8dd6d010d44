// A search climbs the layers until a word has a bit on the wanted side of where it started. It then
// descends, and takes the nearest bit of one word in each layer.
#include "base/util/bitset.h"

#include <stdlib.h>

#include "base/util/memory.h"

enum { WORD_BITS = 64 };

// The mask of a number's bit within its word.
static uint64_t bit_of(size_t number)
{
    return UINT64_C(1) << (number % WORD_BITS);
}

static size_t lowest_bit(uint64_t word)
{
    return (size_t)__builtin_ctzll(word);
}

static size_t highest_bit(uint64_t word)
{
    return WORD_BITS - 1 - (size_t)__builtin_clzll(word);
}

void bitset_init(struct bitset *set, size_t size)
{
    *set = (struct bitset){0};
    size_t words = size;
    do {
        // Rounding up even an exact multiple lets a search start one past the end.
        words = words / WORD_BITS + 1;
        set->layers[set->depth] = memory_zeroed(words, sizeof(uint64_t));
        set->depth++;
    } while (words > 1);
}

void bitset_free(struct bitset *set)
{
    for (size_t layer = 0; layer < set->depth; layer++)
        free(set->layers[layer]);
    set->depth = 0;
}

void bitset_add(struct bitset *set, size_t number)
{
    for (size_t layer = 0; layer < set->depth; layer++) {
        set->layers[layer][number / WORD_BITS] |= bit_of(number);
        number /= WORD_BITS;
    }
}

void bitset_remove(struct bitset *set, size_t number)
{
    for (size_t layer = 0; layer < set->depth; layer++) {
        uint64_t *word = &set->layers[layer][number / WORD_BITS];
        *word &= ~bit_of(number);
        if (*word != 0)
            break;
        number /= WORD_BITS;
    }
}

// Returns the smallest member beneath a bit that is set in `layer`.
static size_t first_beneath(const struct bitset *set, size_t layer, size_t bit)
{
    for (; layer > 0; layer--)
        bit = bit * WORD_BITS + lowest_bit(set->layers[layer - 1][bit]);
    return bit;
}

// Returns the largest member beneath a bit that is set in `layer`.
static size_t last_beneath(const struct bitset *set, size_t layer, size_t bit)
{
    for (; layer > 0; layer--)
        bit = bit * WORD_BITS + highest_bit(set->layers[layer - 1][bit]);
    return bit;
}

size_t bitset_next(const struct bitset *set, size_t from)
{
    for (size_t layer = 0; layer < set->depth; layer++) {
        size_t index = from / WORD_BITS;
        uint64_t at_or_above = ~(bit_of(from) - 1);
        uint64_t word = set->layers[layer][index] & at_or_above;
        if (word != 0)
            return first_beneath(set, layer, index * WORD_BITS + lowest_bit(word));

        from = index + 1;
    }
    return BITSET_NONE;
}

size_t bitset_previous(const struct bitset *set, size_t from)
{
    for (size_t layer = 0; layer < set->depth; layer++) {
        size_t index = from / WORD_BITS;
        uint64_t at_or_below = bit_of(from) | (bit_of(from) - 1);
        uint64_t word = set->layers[layer][index] & at_or_below;
        if (word != 0)
            return last_beneath(set, layer, index * WORD_BITS + highest_bit(word));

        if (index == 0)
            break;
        from = index - 1;
    }
    return BITSET_NONE;
}
