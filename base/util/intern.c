#include "base/util/intern.h"

#include "base/util/memory.h"
#include "base/util/numbers.h"

static uint32_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = size;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash << 23 | hash >> 41) + word * 0x9e3779b97f4a7c15U;
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *bytes++;
    hash ^= word;
    return (uint32_t)(((hash ^ hash >> 32) * 0xbf58476d1ce4e5b9U) >> 32);
}

static void grow(struct intern *table)
{
    free(table->slots);
    table->slot_count = table->slot_count ? 4 * table->slot_count : 64;
    table->slots = memory_zeroed(table->slot_count, sizeof *table->slots);
    size_t mask = table->slot_count - 1;
    for (uint32_t index = 0; index < table->entries.count; index++) {
        size_t slot = table->entries.items[index].hash & mask;
        while (table->slots[slot])
            slot = (slot + 1) & mask;
        table->slots[slot] = index + 1;
    }
}

// The slot that holds the bytes, or else the empty one where they belong.
static inline size_t slot_of(const struct intern *table, const void *bytes, size_t size,
                             uint32_t hash)
{
    size_t mask = table->slot_count - 1;
    size_t slot = hash & mask;
    for (; table->slots[slot]; slot = (slot + 1) & mask) {
        const struct intern_entry *entry = &table->entries.items[table->slots[slot] - 1];
        if (entry->hash == hash && entry->size == size && memcmp(entry->bytes, bytes, size) == 0)
            break;
    }
    return slot;
}

uint32_t intern_find(const struct intern *table, const void *bytes, size_t size)
{
    // An empty slot is 0, and one less than that is NO_INDEX.
    return table->slots ? table->slots[slot_of(table, bytes, size, hash_bytes(bytes, size))] - 1
                        : NO_INDEX;
}

uint32_t intern_add(struct intern *table, const void *bytes, size_t size)
{
    if (2 * table->entries.count >= table->slot_count)
        grow(table);
    uint32_t hash = hash_bytes(bytes, size);
    size_t slot = slot_of(table, bytes, size, hash);
    if (table->slots[slot])
        return table->slots[slot] - 1;
    const void *copy = arena_copy(&table->copies, bytes, size);
    array_push(&table->entries, (struct intern_entry){copy, (uint32_t)size, hash});
    table->slots[slot] = (uint32_t)table->entries.count;
    return table->slots[slot] - 1;
}

void intern_free(struct intern *table)
{
    arena_free(&table->copies);
    array_free(&table->entries);
    free(table->slots);
    *table = (struct intern){0};
}
