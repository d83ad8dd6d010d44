// Picks a few values out of JSON without building a tree, on top of the streaming parser yajl.
//
// A head's list of jobs can be a hundred megabytes, comes every second, and must be read in pieces
// between two submits. jansson is too slow for that, and cannot read in pieces. So a splitter cuts
// the arriving list into its records, and the skim functions pick values out of one record.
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

// Returns one member of an object.
struct span skim_member(struct span object, const char *key);

// Returns the first item of an array. A value that is no array is returned as it is.
struct span skim_first(struct span value);

// Whether the value is written exactly so: a string with its quotes, or a word such as true.
bool skim_is(struct span value, const char *written);

// Returns the whole part of a number that is not negative and has up to 15 digits before its point.
// Returns `otherwise` for any other value.
int64_t skim_number(struct span value, int64_t otherwise);

// Writes the text of a string or a number into `buffer`, and returns it. Any other value gives an
// empty text.
const char *skim_text(struct span value, byte_array *buffer);

// Hands out the objects of one JSON array, one at a time, as the text arrives in pieces. It holds
// only the current object and the envelope, and gives up if either passes 16 MiB.
//
// The caller sets `key`, `take` and `context`, and zeroes the rest. Once it has been fed, a
// splitter must not be moved.
struct splitter {
    // The array's key in the outermost object, with its quotes; NULL if the array is outermost.
    const char *key;
    // Gets each object. The span lasts only for the call.
    void (*take)(void *context, struct span item);
    void *context;

    // All text so far but the array's items, even if it is not JSON. The caller may read it.
    byte_array envelope;

    struct yajl_handle_t *parser;
    byte_array item;   // the text of the current item, as far as it has come
    const char *piece; // the bytes that are being fed
    size_t saved;      // how many of them have been copied to `envelope` or `item`
    int depth;         // the number of open objects and arrays
    bool is_at_key;    // the latest key that was read is `key`
    bool is_in_array;
    bool has_found_array;
    bool has_failed;
};

// Reads the next piece of the text, and calls `take` for each object that ends in it.
void splitter_feed(struct splitter *splitter, const char *bytes, size_t size);

// Whether the text so far is complete and valid JSON, and has the array.
bool splitter_is_whole(const struct splitter *splitter);

void splitter_free(struct splitter *splitter);
