// Cuts a JSON list into its records while it arrives, and picks the wanted values out of each.
//
// A head's list of jobs can be a hundred megabytes, comes every second, and must be read in pieces
// between two submits. jansson is too slow for that, and cannot read in pieces. As for skim.h, any
// bytes are safe to pass in.
#pragma once

#include "base/io/skim.h"

enum { SPLITTER_MAX_WANTED = 16 };

// Where a value is in a splitter's item, whose text may yet move. Zeroed if it has not been found.
struct item_range {
    size_t after_key;
    size_t end;
};

// Hands out the objects of one JSON array, one at a time, as the text arrives in pieces. It holds
// only the current object and the envelope, and gives up if either passes 16 MiB.
//
// The caller sets `key`, `wanted`, `take` and `context`, and zeroes the rest. Once it has been fed,
// a splitter must not be moved.
struct splitter {
    // The array's key in the outermost object, with its quotes; NULL if the array is outermost.
    const char *key;
    // The keys to look for in each object; at most SPLITTER_MAX_WANTED.
    struct names wanted;
    // Gets a span for each wanted key of an object. They last only for the call.
    void (*take)(void *context, const struct span *values);
    void *context;

    // All text so far but the array's items, even if it is not JSON. The caller may read it.
    byte_array envelope;

    struct yajl_handle_t *parser;
    uint8_t hashes[SPLITTER_MAX_WANTED]; // by wanted key
    byte_array item;                     // the text of the current item, as far as it has come
    struct item_range ranges[SPLITTER_MAX_WANTED]; // by wanted key
    struct item_range *open_range; // for the value that is being read; NULL if it is not wanted
    const char *piece;             // the bytes that are being fed
    size_t saved;                  // how many of them have been copied to `envelope` or `item`
    int depth;                     // the number of open objects and arrays
    bool is_at_key;                // the latest key that was read is `key`
    bool is_in_array;
    bool has_found_array;
    bool has_failed;
};

// Reads the next piece of the text, and calls `take` for each object that ends in it.
void splitter_feed(struct splitter *splitter, const char *bytes, size_t size);

// Whether the text so far is complete and valid JSON, and has the array.
bool splitter_is_whole(const struct splitter *splitter);

void splitter_free(struct splitter *splitter);
