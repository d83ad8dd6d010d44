// For cutting a text short without splitting a character.
#pragma once

#include <stdbool.h>

// Whether the byte is the second or a later one of a character in UTF-8.
static inline bool utf8_is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}
