// Interning: keeps one copy of each distinct string or record, and numbers the copies 0, 1, 2... in
// the order in which they were first seen. The numbers serve as indices into other arrays.
//
// Copies never move, so equal contents have equal pointers. Each copy is followed by a zero byte,
// and lives until intern_free. Adding and finding take constant time. A zeroed table is empty.
#pragma once

#include <string.h>

#include "base/util/arena.h"
#include "base/util/array.h"

// Records are compared byte by byte, so padding would make equal ones differ. A struct that is
// declared between these two marks does not compile if it has any padding.
#define BEGIN_COMPARED_AS_BYTES                                                                    \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic error \"-Wpadded\"")
#define END_COMPARED_AS_BYTES _Pragma("GCC diagnostic pop")

struct intern_entry {
    const void *bytes;
    uint32_t size;
    uint32_t hash;
};

// `slots` is a hash table over `entries`, with linear probing. It is at most half full.
struct intern {
    struct arena copies;
    ARRAY(struct intern_entry) entries; // by number
    uint32_t *slots;                    // each holds an entry's number plus one, or 0 if empty
    size_t slot_count;                  // a power of two
};

// Returns the number of these bytes, and adds them if they are new.
uint32_t intern_add(struct intern *table, const void *bytes, size_t size);

// Returns the number of these bytes, or NO_INDEX if they were never added.
uint32_t intern_find(const struct intern *table, const void *bytes, size_t size);

// Frees the copies, and leaves the table empty and fit for reuse.
void intern_free(struct intern *table);

// Returns the copy that has this number.
static inline const void *intern_at(const struct intern *table, size_t index)
{
    return table->entries.items[index].bytes;
}

static inline size_t intern_count(const struct intern *table)
{
    return table->entries.count;
}

// Adds a string if it is new, and returns its number.
static inline uint32_t intern_add_text(struct intern *table, const char *text)
{
    return intern_add(table, text, strlen(text));
}

// Adds the bytes if they are new, and returns the table's copy.
static inline const void *intern_copy(struct intern *table, const void *bytes, size_t size)
{
    uint32_t index = intern_add(table, bytes, size);
    return intern_at(table, index);
}

// Adds a string if it is new, and returns the table's copy.
static inline const char *intern_text(struct intern *table, const char *text)
{
    return intern_copy(table, text, strlen(text));
}
