// Builds a tree of only some members of a JSON object. Where most of the text is not wanted, that
// is several times as fast as jansson's own parser.
#pragma once

#include <jansson.h>

#include "base/util/intern.h"

// Reads the object with which the bytes begin, and sets `length` to how many it takes. Every number
// comes as a real. Returns NULL unless they begin with a valid object; else the caller releases it.
json_t *json_load_members(const char *bytes, size_t size, const struct intern *wanted,
                          size_t *length);
