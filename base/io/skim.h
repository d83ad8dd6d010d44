// Picks a few values out of JSON without building a tree, on top of the streaming parser yajl.
// splitter.h does the same for a list that arrives in pieces.
//
// Any bytes are safe to pass in. In broken JSON, only the values before the fault are found.
// Strings are not checked for valid UTF-8.
#pragma once

#include <stdbool.h>

#include "base/util/bytes.h"
#include "base/util/names.h"

// A borrowed JSON value as it is written, with its quotes or brackets. A zeroed span stands for a
// value that is missing, and every function here accepts one.
struct span {
    const char *start;
    const char *end; // one past the last byte
};

// Finds several members of an object in one pass. `values` gets a span for each wanted key.
void skim_members(struct span object, struct names wanted, struct span *values);

// Returns the first member of an object that has this key.
struct span skim_member(struct span object, const char *key);

// Returns the first item of an array. A value that is no array is returned as it is.
struct span skim_first(struct span value);

// Finds the first items of an array, up to `capacity` of them, and returns how many it found.
size_t skim_items(struct span array, struct span *items, size_t capacity);

// Whether the value is written exactly so: a string with its quotes, or a word such as true.
bool skim_is(struct span value, const char *written);

// Returns the whole part of a number that is not negative and has up to 15 digits before its point.
// Returns `otherwise` for any other value.
int64_t skim_number(struct span value, int64_t otherwise);

// Writes the text of a string or a number into `buffer`, and returns it. Any other value gives an
// empty text.
const char *skim_text(struct span value, byte_array *buffer);
