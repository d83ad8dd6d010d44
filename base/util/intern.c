#include "base/util/intern.h"

#include <stdbool.h>

#include "base/util/memory.h"

enum { EMPTY_SLOT = 0, MIN_SLOT_COUNT = 64, GROWTH_FACTOR = 4 };

// Large odd numbers with well-mixed bits, taken from SplitMix64.
#define WORD_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
#define FINAL_MULTIPLIER UINT64_C(0xbf58476d1ce4e5b9)

static uint64_t rotate_left(uint64_t value, int bits)
{
    return value << bits | value >> (64 - bits);
}

// A multiplicative hash that takes eight bytes at a time. No result depends on its values.
static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = size;
    size_t offset = 0;
    for (; offset + sizeof(uint64_t) <= size; offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + offset, sizeof word);
        hash = rotate_left(hash, 23) + word * WORD_MULTIPLIER;
    }

    uint64_t tail = 0;
    for (; offset < size; offset++)
        tail = tail << 8 | bytes[offset];
    hash ^= tail;

    // The upper half of a product depends on all bits of its factors.
    hash ^= hash >> 32;
    return (uint32_t)((hash * FINAL_MULTIPLIER) >> 32);
}

static void grow_slots(struct intern *table)
{
    table->slot_count *= GROWTH_FACTOR;
    if (table->slot_count == 0)
        table->slot_count = MIN_SLOT_COUNT;
    free(table->slots);
    table->slots = memory_zeroed(table->slot_count, sizeof *table->slots);

    size_t mask = table->slot_count - 1;
    for (uint32_t index = 0; index < table->entries.count; index++) {
        size_t slot = table->entries.items[index].hash & mask;
        while (table->slots[slot] != EMPTY_SLOT)
            slot = (slot + 1) & mask;
        table->slots[slot] = index + 1;
    }
}

static bool entries_equal(const struct intern_entry *a, const struct intern_entry *b)
{
    return a->hash == b->hash && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

// Returns the slot that holds an equal entry, or else the empty slot where this one belongs.
static uint32_t *find_slot(const struct intern *table, const struct intern_entry *wanted)
{
    size_t mask = table->slot_count - 1;
    size_t slot = wanted->hash & mask;
    while (table->slots[slot] != EMPTY_SLOT) {
        uint32_t index = table->slots[slot] - 1;
        if (entries_equal(&table->entries.items[index], wanted))
            break;
        slot = (slot + 1) & mask;
    }
    return &table->slots[slot];
}

static struct intern_entry entry_for(const void *bytes, size_t size)
{
    uint32_t hash = hash_bytes(bytes, size);
    return (struct intern_entry){.bytes = bytes, .size = (uint32_t)size, .hash = hash};
}

uint32_t intern_find(const struct intern *table, const void *bytes, size_t size)
{
    if (!table->slots)
        return NO_INDEX;

    struct intern_entry wanted = entry_for(bytes, size);
    const uint32_t *slot = find_slot(table, &wanted);
    if (*slot == EMPTY_SLOT)
        return NO_INDEX;
    return *slot - 1;
}

uint32_t intern_add(struct intern *table, const void *bytes, size_t size)
{
    if (2 * table->entries.count >= table->slot_count)
        grow_slots(table);

    struct intern_entry entry = entry_for(bytes, size);
    uint32_t *slot = find_slot(table, &entry);
    if (*slot == EMPTY_SLOT) {
        entry.bytes = arena_copy(&table->copies, bytes, size);
        array_push(&table->entries, entry);
        *slot = (uint32_t)table->entries.count;
    }
    return *slot - 1;
}

void intern_free(struct intern *table)
{
    arena_free(&table->copies);
    array_free(&table->entries);
    free(table->slots);
    *table = (struct intern){0};
}
