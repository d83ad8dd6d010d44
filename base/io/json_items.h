// Reads a long list in a JSON file one item at a time, because a tree of the whole would take many
// times the file's size.
#pragma once

#include <jansson.h>

#include "base/io/text.h"
#include "base/util/intern.h"

struct json_visitor {
    // Is called before the first item of each list. It may be NULL.
    void (*begin_list)(void *context);
    // Gets an item, which lasts only for the call, and the line on which it starts. Returning false
    // stops the reading.
    bool (*visit)(void *context, const json_t *item, size_t line, struct error *error);
    void *context;
    // The only members of an item that the visitor looks at; NULL for all.
    const struct intern *wanted;
};

// The text must be one object, or several in a row. Visits the items of the list under `key` in
// each. Every number comes as a real, so that none is too large to read.
bool json_visit_items(const struct text *text, const char *key, struct json_visitor visitor,
                      struct error *error);
