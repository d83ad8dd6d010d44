// Spreads the requests in flight over several multi handles of libcurl, each a pool of connections.
//
// For each request, libcurl walks through the connections of its multi handle, several times. With
// thousands in flight, as when a head stalls, that costs more than the request itself. So a pool
// takes only a few requests at a time.
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

#include "base/util/array.h"

// Servers close idle connections after 5 s at the soonest. A submit must not race with that.
enum { MAX_IDLE_SECONDS = 3 };

struct connection_pool {
    struct pools *owner;
    CURLM *multi;
    int requests;        // that have been added to it, and not yet removed
    bool may_have_ended; // some of them, since pools_next_ended last looked

    // Times on the monotonic clock.
    int64_t deadline;   // when libcurl wants to be called; or NEVER
    int64_t idle_since; // when it last became empty
};

struct pools {
    // With either of these, one pool takes all requests.
    bool shares_connections;      // many requests go over one connection, as in HTTP/2
    int64_t max_idle_connections; // 0 for no limit

    // libcurl's CURLMOPT_SOCKETFUNCTION. Its context is the pool.
    curl_socket_callback on_socket_change;
    void *context;

    // The first with room is used, so the last fall idle first.
    ARRAY(struct connection_pool *) list;
};

// Closes the connections. No request may be in flight.
void pools_free(struct pools *pools);

// How many connections there can be with so many file descriptors, of which pools need some too.
int64_t pools_max_connections(const struct pools *pools, int64_t descriptors);

// Starts the handle's request, and returns the pool that it is in until pool_remove.
struct connection_pool *pools_start(struct pools *pools, CURL *handle);
void pool_remove(struct connection_pool *pool, CURL *handle);

// Has libcurl act on a socket that is ready, by its CURL_CSELECT flags.
void pool_serve_socket(struct connection_pool *pool, curl_socket_t socket, int ready);

// When to call pools_serve_timers; or NEVER.
int64_t pools_next_deadline(const struct pools *pools);

// Lets libcurl do the work that is due by now, and closes the pools that are no longer needed.
void pools_serve_timers(struct pools *pools, int64_t now);

// Tells of a request that has ended, which the caller must then remove; NULL if there is none.
const CURLMsg *pools_next_ended(struct pools *pools);
