// Steps through a selector or a list of taints without copying it. Blanks between the parts do not
// count.
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/util/strings.h"

// A part of a longer text.
struct text_span {
    const char *start;
    size_t length;
};

static inline bool spans_equal(struct text_span a, struct text_span b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static inline bool span_is(struct text_span span, const char *text)
{
    return spans_equal(span, (struct text_span){text, strlen(text)});
}

static inline bool span_is_at_end(const char *cursor)
{
    return cursor[strspn(cursor, " ")] == '\0';
}

// Moves past `symbol` if that comes next, and returns whether it did.
static inline bool span_skip(const char **cursor, const char *symbol)
{
    const char *next = *cursor + strspn(*cursor, " ");
    if (!starts_with(next, symbol))
        return false;

    *cursor = next + strlen(symbol);
    return true;
}

// Moves past the key or the value that comes next, which may be empty.
static inline struct text_span span_take_name(const char **cursor)
{
    struct text_span name = {.start = *cursor + strspn(*cursor, " ")};
    name.length = strcspn(name.start, " ,|:=!<>()");
    *cursor = name.start + name.length;
    return name;
}
