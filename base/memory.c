#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_checked(void *block)
{
    if (!block) {
        fputs("headroom: out of memory\n", stderr);
        _Exit(3);
    }
    return block;
}

void *memory_zeroed(size_t count, size_t size)
{
    return memory_checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return memory_checked(reallocarray(block, count ? count : 1, size));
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
