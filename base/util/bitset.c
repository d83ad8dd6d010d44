#include "base/util/bitset.h"

#include <stdlib.h>

#include "base/util/memory.h"

static uint64_t bit(size_t number)
{
    return UINT64_C(1) << number % 64;
}

void bitset_init(struct bitset *set, size_t size)
{
    *set = (struct bitset){0};
    do {
        size = size / 64 + 1; // a word to spare lets a search start one past the end
        set->layers[set->depth++] = memory_zeroed(size, sizeof(uint64_t));
    } while (size > 1);
}

void bitset_free(struct bitset *set)
{
    while (set->depth > 0)
        free(set->layers[--set->depth]);
}

void bitset_add(struct bitset *set, size_t number)
{
    for (size_t layer = 0; layer < set->depth; layer++, number /= 64)
        set->layers[layer][number / 64] |= bit(number);
}

void bitset_remove(struct bitset *set, size_t number)
{
    for (size_t layer = 0; layer < set->depth; layer++, number /= 64)
        if ((set->layers[layer][number / 64] &= ~bit(number)) != 0)
            break;
}

size_t bitset_next(const struct bitset *set, size_t from)
{
    for (size_t layer = 0; layer < set->depth; layer++, from = from / 64 + 1) {
        uint64_t word = set->layers[layer][from / 64] & ~(bit(from) - 1);
        if (!word)
            continue;
        size_t found = from / 64 * 64 + (size_t)__builtin_ctzll(word);
        while (layer-- > 0)
            found = found * 64 + (size_t)__builtin_ctzll(set->layers[layer][found]);
        return found;
    }
    return BITSET_NONE;
}

size_t bitset_previous(const struct bitset *set, size_t from)
{
    for (size_t layer = 0; layer < set->depth; layer++, from = from / 64 - 1) {
        uint64_t word = set->layers[layer][from / 64] & (bit(from) | (bit(from) - 1));
        if (!word && from < 64)
            break;
        if (!word)
            continue;
        size_t found = from / 64 * 64 + 63 - (size_t)__builtin_clzll(word);
        while (layer-- > 0)
            found = found * 64 + 63 - (size_t)__builtin_clzll(set->layers[layer][found]);
        return found;
    }
    return BITSET_NONE;
}
