// What <string.h> lacks for comparing and tidying strings. Letter case is that of ASCII.
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool starts_with_any_case(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

// Whether the `length` bytes at `start` are the whole of `word`.
static inline bool substring_is(const char *start, size_t length, const char *word)
{
    return length == strlen(word) && strncmp(start, word, length) == 0;
}

static inline bool substring_is_any_case(const char *start, size_t length, const char *word)
{
    return length == strlen(word) && strncasecmp(start, word, length) == 0;
}

// Changes the text in place, and returns it.
char *make_lower_case(char *text);
