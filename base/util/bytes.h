// A string buffer that grows. A zeroed one is empty, and array_free frees it.
//
// After any append, even of nothing, `items` is a C string: a zero byte follows the `count` bytes.
#pragma once

#include <string.h>

#include "base/util/array.h"

typedef ARRAY(char) byte_array;

// Appends `size` bytes. `start` may be NULL if there are none.
static inline void bytes_append(byte_array *bytes, const char *start, size_t size)
{
    size_t needed = bytes->count + size + 1;
    if (!bytes->items || needed > bytes->capacity)
        bytes->items = array_grow(bytes->items, &bytes->capacity, needed, 1);

    if (start && size > 0)
        memcpy(bytes->items + bytes->count, start, size);
    bytes->count += size;
    bytes->items[bytes->count] = '\0';
}

// Appends a C string.
static inline void bytes_put(byte_array *bytes, const char *text)
{
    bytes_append(bytes, text, strlen(text));
}
