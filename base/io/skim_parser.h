// What skim.c and splitter.c share.
//
// yajl calls back for each token, and can say how many bytes it has consumed by then. That is where
// the token ends, which is enough to cut values out of the text as they are written.
#pragma once

#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/io/skim.h"
#include "base/util/ascii.h"
#include "base/util/memory.h"

// What a callback returns to yajl.
enum { STOP_PARSING = 0, KEEP_PARSING = 1 };

static inline yajl_handle parser_create(const yajl_callbacks *callbacks, void *context)
{
    yajl_handle parser = memory_checked(yajl_alloc(callbacks, NULL, context));

    // One job whose name is not UTF-8 must not make a whole list unreadable.
    yajl_config(parser, yajl_dont_validate_strings, 1);
    return parser;
}

// The value that ends at `end`, and follows the key, bracket or item that ends at `before`.
static inline struct span value_between(const char *before, const char *end)
{
    while (is_blank(*before) || *before == ':' || *before == ',')
        before++;
    return (struct span){.start = before, .end = end};
}

static inline bool is_key(const char *name, const unsigned char *key, size_t size)
{
    return strlen(name) == size && memcmp(name, key, size) == 0;
}

// NO_INDEX if the key is none of the names.
static inline uint32_t find_key(struct names names, const unsigned char *key, size_t size)
{
    for (uint32_t index = 0; index < names.count; index++) {
        // Most keys are not wanted, and differ from a wanted name in their first letter.
        const char *name = names_at(names, index);
        if (size > 0 && name[0] != (char)key[0])
            continue;
        if (is_key(name, key, size))
            return index;
    }
    return NO_INDEX;
}
