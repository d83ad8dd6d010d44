// Many small blocks that never move and are freed together. A zeroed arena is empty.
#pragma once

#include <stddef.h>

struct arena {
    struct arena_chunk *chunk;
    size_t used, size;
};

void *arena_zeroed(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

// The copy is followed by a zero byte, so that copied characters are a string.
void *arena_copy(struct arena *arena, const void *bytes, size_t size)
    __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text) __attribute__((returns_nonnull));
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((returns_nonnull, format(printf, 2, 3)));
void arena_free(struct arena *arena);
