// Follows the jobs of a test by watch, where the API has that: the head keeps an answer open for
// each collection, and writes a line for each change.
//
// A watch that the head ends in good order is opened again where it stopped. One that breaks, or
// whose version has become too old, waits for the next list, and goes on from that list's version.
// So a head that allows no watch at all is still followed, by its lists.
#pragma once

#include "loadgen/run/list_walk.h"
#include "loadgen/tracking/ledger.h"
#include "loadgen/tracking/tally.h"

struct watch {
    struct watcher *watcher;
    enum collection collection;
    bool is_wanted;
    bool is_open;
    int64_t opened; // last

    byte_array version; // from which it goes on; empty while it waits for a list
    int64_t list_sent;  // of the list from which its versions descend

    byte_array line; // as far as it has come
    bool has_failed; // the rest of this answer is not read
};

// The owner zeroes it and sets the first group. It must not be moved once it has started.
struct watcher {
    struct ledger *ledger;
    struct tally *tally;
    struct http_client *client;
    const int64_t *start; // of the run, on the monotonic clock

    struct watch watches[COLLECTIONS];
};

// Sets up a watch on each collection that the target has a first version of.
void watcher_start(struct watcher *watcher);

// The client must have been destroyed, if a watch was opened.
void watcher_free(struct watcher *watcher);

// Opens the watches that are due, each at most once in `min_gap`. Returns when to call it again.
int64_t watcher_open_due(struct watcher *watcher, int64_t now, int64_t min_gap);

// Whether it has been started, and no watch waits for a list.
bool watcher_is_following(const struct watcher *watcher);

// Has the watches that wait for a list go on from this one, which has come complete.
void watcher_take_versions(struct watcher *watcher, const struct list_walk *walk, int64_t sent);
