// Allocation that cannot fail: exhausted memory ends the process with status 3.
#pragma once

#include <stddef.h>

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_text(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));

// For a program's start: freed blocks are used again, not handed back and faulted in afresh.
void memory_prefer_reuse(void);

// Passes on what another library allocated, unless that is NULL.
void *memory_checked(void *block) __attribute__((returns_nonnull));

// Begins to bring a block into the processor's cache, without waiting for it.
static inline void memory_prefetch(const void *block, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 64)
        __builtin_prefetch((const char *)block + offset);
    __builtin_prefetch((const char *)block + size - 1);
}

// Stays in release builds: a wrong answer costs more than a crash.
#define INVARIANT(holds) ((holds) ? (void)0 : invariant_broken(#holds, __func__))
_Noreturn void invariant_broken(const char *condition, const char *function);
