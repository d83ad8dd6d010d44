// A growing text. Once anything has been added, even nothing, a zero byte follows it.
#pragma once

#include <string.h>

#include "base/array.h"

typedef ARRAY(char) byte_array;

static inline void bytes_append(byte_array *bytes, const char *start, size_t size)
{
    array_reserve(bytes, bytes->count + size + 1);
    if (size > 0)
        memcpy(bytes->items + bytes->count, start, size);
    bytes->count += size;
    bytes->items[bytes->count] = '\0';
}

static inline void bytes_put(byte_array *bytes, const char *text)
{
    bytes_append(bytes, text, strlen(text));
}
