// Picks a few values out of JSON without building a tree. A head's list of jobs can be a hundred
// megabytes, comes every second, and must be read in pieces between two submits; jansson can do
// neither. This is no validator: it stays within the text, and finds nothing in nonsense.
#pragma once

#include <stdbool.h>

#include "base/util/bytes.h"
#include "base/util/names.h"

// A value as it is written, quotes and all. Zeroed where there is none.
struct span {
    const char *start, *end;
};

// Sets `values`, in the order of `wanted`, to those members of the object.
void skim_members(struct span object, struct names wanted, struct span *values);
struct span skim_member(struct span object, const char *key);

// The first item of an array; any other value stands for itself.
struct span skim_first(struct span value);

// Whether the value is written just so: a string with its quotes, or a word such as true.
bool skim_is(struct span value, const char *written);

// For a whole number of up to 15 digits, or the whole part of a fraction.
int64_t skim_number(struct span value, int64_t otherwise);

// The text of a string or a number, in `buffer`; empty for anything else.
const char *skim_text(struct span value, byte_array *buffer);

// Hands out the objects of one array as its text arrives. Zeroed but for the first three members.
struct splitter {
    const char *key; // of the array in the outermost object, quoted; NULL if the array is outermost
    void (*take)(void *context, struct span item);
    void *context;

    byte_array envelope;    // all but the array's items
    byte_array item;        // the part of one that has come so far
    int depth, array_depth; // the second is 0 outside the array
    bool in_string, after_backslash, found, failed;
};

void splitter_feed(struct splitter *splitter, const char *bytes, size_t size);

// Whether all of the array came, in an envelope that is JSON.
bool splitter_is_whole(const struct splitter *splitter);
void splitter_free(struct splitter *splitter);
