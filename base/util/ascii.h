// Classifies bytes. Unlike <ctype.h>, these take a plain char and ignore the locale.
#pragma once

#include <stdbool.h>

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

// A space or a control character, which includes a line end and the end of a string.
static inline bool is_blank(char byte)
{
    return (unsigned char)byte <= ' ';
}
