// A growing text. Once anything has been added, even nothing, a zero byte follows it.
#pragma once

#include <string.h>

#include "base/util/array.h"

typedef ARRAY(char) byte_array;

static inline void bytes_append(byte_array *bytes, const char *start, size_t size)
{
    if (!bytes->items || bytes->count + size >= bytes->capacity)
        bytes->items = array_grow(bytes->items, &bytes->capacity, bytes->count + size + 1, 1);
    if (start && size > 0)
        memcpy(bytes->items + bytes->count, start, size);
    bytes->count += size;
    bytes->items[bytes->count] = '\0';
}

static inline void bytes_put(byte_array *bytes, const char *text)
{
    bytes_append(bytes, text, strlen(text));
}
