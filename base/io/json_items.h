// Reads a long list in a JSON file one item at a time, as a tree of the whole would take many times
// the file's size.
#pragma once

#include <jansson.h>

#include "base/io/text.h"

struct json_visitor {
    void (*begin_list)(void *context);
    bool (*visit)(void *context, const json_t *item, size_t line, struct error *error);
    void *context;
};

// The text is an object, or several in a row. The items of the list under `key` in each are
// visited. Numbers come as reals.
bool json_visit_items(const struct text *text, const char *key, struct json_visitor visitor,
                      struct error *error);
