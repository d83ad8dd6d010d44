// Asks the processor to fetch memory that will be needed soon. Several fetches then overlap, where
// a chain of pointers would have them wait for one another.
#pragma once

#include <stddef.h>

enum { CACHE_LINE_SIZE = 64 };

// It is forced inline, since gcc drops a call of a function that only prefetches.
__attribute__((always_inline)) static inline void prefetch(const void *block, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)block + offset);
    __builtin_prefetch((const char *)block + size - 1);
}
