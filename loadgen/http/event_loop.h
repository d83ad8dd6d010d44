// Waits, with epoll, for libcurl's sockets, for a deadline and for signals to stop.
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

#include "base/util/array.h"
#include "loadgen/http/pools.h"
#include "loadgen/http/stop_signals.h"

// What is known of one socket. libcurl stops watching a connection after each request, but it is
// left in the epoll set until it has an event, which saves two system calls for each request.
struct socket_watch {
    uint32_t events;              // for which it is in the epoll set; 0 if it is not there
    struct connection_pool *pool; // that wants its events at present; or NULL
    bool is_connection;           // to the head, as opposed to one of libcurl's internal sockets
};

struct event_loop {
    struct pools *pools; // borrowed
    int epoll;
    int timer;
    struct stop_signals signals;
    ARRAY(struct socket_watch) watches; // indexed by file descriptor
    int64_t timer_deadline;             // what `timer` is set to, on the monotonic clock
};

// Starts to serve the pools, which keep a pointer to the loop. Sets errno if it fails.
// Either way the loop must be closed, after the pools have been freed.
bool event_loop_open(struct event_loop *loop, struct pools *pools);
void event_loop_close(struct event_loop *loop);

// Has an easy handle tell the loop of the connections that it opens and closes.
void event_loop_attach(struct event_loop *loop, CURL *handle);

// Waits for an event, or until this time on the monotonic clock, and lets libcurl act on it.
void event_loop_wait(struct event_loop *loop, int64_t until);
