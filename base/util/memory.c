#include "base/util/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE_PAGE = 2 << 20 };

void *memory_checked(void *block)
{
    if (!block) {
        fputs("headroom: out of memory\n", stderr);
        _Exit(3);
    }
    return block;
}

// The first touch of each small page traps into the kernel, which takes longer than filling it.
static void *on_large_pages(void *block, size_t size)
{
    if (size >= LARGE_PAGE / 2) {
        size_t into_page = (uintptr_t)block % (size_t)getpagesize();
        madvise((char *)block - into_page, size + into_page, MADV_HUGEPAGE);
    }
    return block;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return on_large_pages(memory_checked(reallocarray(block, count ? count : 1, size)),
                          count * size);
}

void memory_prefer_reuse(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 16 * LARGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 64 * LARGE_PAGE);
    mallopt(M_TOP_PAD, 2 * LARGE_PAGE);
#endif
}

char *memory_text(const char *text)
{
    return memory_checked(strdup(text));
}

char *memory_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_checked(length < 0 ? NULL : text);
}

void invariant_broken(const char *condition, const char *function)
{
    fprintf(stderr, "headroom: internal error in %s: expected %s\n", function, condition);
    abort();
}
