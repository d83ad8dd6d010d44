// Keeps one copy of each distinct string or record, numbered in the order first seen.
// Copies never move, so equal contents have equal pointers. A zeroed table is empty.
// Adding and finding take constant time.
#pragma once

#include <string.h>

#include "base/util/arena.h"
#include "base/util/array.h"

struct intern_entry {
    const void *bytes;
    uint32_t size, hash;
};

// Records are compared byte by byte, so padding would make equal ones differ. A struct that is
// declared between these two marks does not compile if it has any.
#define BEGIN_COMPARED_AS_BYTES                                                                    \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wpadded\"")
#define END_COMPARED_AS_BYTES _Pragma("GCC diagnostic pop")

struct intern {
    struct arena copies;
    ARRAY(struct intern_entry) entries;
    uint32_t *slots; // an entry's index plus one; open addressing, at most half full
    size_t slot_count;
};

// Records are compared byte by byte, so they must have no padding.
uint32_t intern_add(struct intern *table, const void *bytes, size_t size);
uint32_t intern_find(const struct intern *table, const void *bytes, size_t size); // or NO_INDEX
void intern_free(struct intern *table);

// The copy is followed by a zero byte, and lives as long as the table.
static inline const void *intern_at(const struct intern *table, size_t index)
{
    return table->entries.items[index].bytes;
}

static inline size_t intern_count(const struct intern *table)
{
    return table->entries.count;
}

static inline uint32_t intern_name(struct intern *table, const char *text)
{
    return intern_add(table, text, strlen(text));
}

static inline const void *intern_copy(struct intern *table, const void *bytes, size_t size)
{
    return intern_at(table, intern_add(table, bytes, size));
}

static inline const char *intern_text(struct intern *table, const char *text)
{
    return intern_copy(table, text, strlen(text));
}
