#include "base/util/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util/memory.h"

enum { MIN_CHUNK_SIZE = 1 << 12, MAX_CHUNK_SIZE = 1 << 20, ALIGNMENT = _Alignof(max_align_t) };

struct arena_chunk {
    struct arena_chunk *previous;
    max_align_t blocks[];
};

// Chunks double in size up to a limit, so a small arena wastes little and a large one seldom
// allocates. A block that is larger still gets a chunk of its own size.
static void add_chunk(struct arena *arena, size_t block_size)
{
    size_t size = 2 * arena->size;
    if (size < MIN_CHUNK_SIZE)
        size = MIN_CHUNK_SIZE;
    if (size > MAX_CHUNK_SIZE)
        size = MAX_CHUNK_SIZE;
    if (size < block_size)
        size = block_size;

    struct arena_chunk *chunk = memory_zeroed(1, sizeof *chunk + size);
    chunk->previous = arena->chunk;
    *arena = (struct arena){.chunk = chunk, .size = size};
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    size_t aligned_size = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->chunk || arena->size - arena->used < aligned_size)
        add_chunk(arena, aligned_size);

    void *block = (char *)arena->chunk->blocks + arena->used;
    arena->used += aligned_size;
    return block;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_zeroed(arena, size + 1, 1);
    if (size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_zeroed(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->chunk) {
        struct arena_chunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
    *arena = (struct arena){0};
}
