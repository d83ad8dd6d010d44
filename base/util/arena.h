// An arena hands out many small blocks that never move and are all freed together. It suits data
// that lives as long as one owner, such as a scenario. A zeroed arena is empty.
//
// Whatever these functions return belongs to the arena, and lives until arena_free.
#pragma once

#include <stddef.h>

struct arena {
    struct arena_chunk *chunk; // the newest, from which blocks are cut; it links to the older ones
    size_t used;               // bytes of that chunk
    size_t size;               // of that chunk, in bytes
};

// Returns zeroed memory for `count` items of `size` bytes, aligned for any type.
void *arena_zeroed(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

// Copies the bytes, and adds a zero byte, so that copied characters are a string.
void *arena_copy(struct arena *arena, const void *bytes, size_t size)
    __attribute__((returns_nonnull));

// Copies a string.
char *arena_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));

// Formats a string of any length, as printf would.
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((returns_nonnull, format(printf, 2, 3)));

// Frees every block, and leaves the arena empty and fit for reuse.
void arena_free(struct arena *arena);
