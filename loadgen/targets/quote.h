// Makes the words of a head fit to show. Whatever the head says passes through here before it
// reaches a message or a file, for it may be a whole web page, hold any bytes, or echo our token.
#pragma once

#include "loadgen/targets/target.h"

// One short line of valid UTF-8, with none of the target's secrets.
struct quote {
    char text[240];
};

static inline struct span span_of_text(const char *text)
{
    return (struct span){.start = text, .end = text + strlen(text)};
}

static inline struct span span_of_bytes(const byte_array *bytes)
{
    return (struct span){.start = bytes->items, .end = bytes->items + bytes->count};
}

// Whether the words occur in the span, which may be missing.
static inline bool span_mentions(struct span span, const char *words)
{
    if (!span.start)
        return false;
    return memmem(span.start, (size_t)(span.end - span.start), words, strlen(words)) != NULL;
}

// `words` is plain text or a JSON value. Of a traceback, only the last line is kept.
struct quote quote_of(const struct target *target, struct span words);

// Quotes all that the head said of a failed call: the detail, and then the message.
struct quote quote_of_error(const struct target *target, const struct call_result *result);
