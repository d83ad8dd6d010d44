#include "base/util/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_SIZE = 2 << 20, OUT_OF_MEMORY_STATUS = 3 };

void memory_exhausted(void)
{
    fputs("headroom: out of memory\n", stderr);
    _Exit(OUT_OF_MEMORY_STATUS);
}

void *memory_checked(void *block)
{
    if (!block)
        memory_exhausted();
    return block;
}

// For an empty block, the C library may return NULL, which would look like a failure.
static size_t at_least_one(size_t count)
{
    return count > 0 ? count : 1;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(at_least_one(count), size));
}

// The first touch of each small page traps into the kernel, which takes longer than filling the
// page. In the replay of a log of 285,000 jobs, huge pages save three in four page faults and about
// 7% of the processor time.
static void advise_huge_pages(void *block, size_t size)
{
    size_t offset_in_page = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - offset_in_page, size + offset_in_page, MADV_HUGEPAGE);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    void *resized = memory_checked(reallocarray(block, at_least_one(count), size));
    if (count * size >= HUGE_PAGE_SIZE / 2)
        advise_huge_pages(resized, count * size);
    return resized;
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

    if (length < 0)
        memory_exhausted();
    return text;
}

void invariant_broken(const char *condition, const char *function)
{
    fprintf(stderr, "headroom: internal error in %s: expected %s\n", function, condition);
    abort();
}
