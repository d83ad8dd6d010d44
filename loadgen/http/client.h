// Many HTTP requests at once on one thread, over libcurl's multi interface and epoll. While a
// client exists, it takes Ctrl-C and its like for itself, and counts them.
#pragma once

#include "base/io/skim.h"
#include "base/util/error.h"

typedef ARRAY(const char *) text_array;

// The client borrows all of this.
struct access {
    const char *url; // with no slash at its end
    text_array headers;
    const char *ca_file, *certificate; // or NULL
    int64_t timeout;
    int64_t kept_connections; // beyond so many, one is closed after its request
};

enum delivery {
    DELIVERY_ANSWERED,
    DELIVERY_TIMED_OUT,
    DELIVERY_BROKEN,    // the request may have arrived, but no whole answer did
    DELIVERY_UNREACHED, // it never left
    DELIVERY_NO_MEANS,  // it never left, for want of files or ports on this machine
    DELIVERY_ABANDONED,
};

// It lasts until `done` returns.
struct reply {
    enum delivery delivery;
    int status;          // 0 without an answer
    const char *trouble; // libcurl's words
    struct span body;    // followed by a zero byte; cut at 4 MiB
    int64_t bytes;
};

struct http_request {
    const char *method, *path;
    const char *body; // JSON, or NULL
    // If set, it gets the body of a 200 piece by piece, and the reply has none. It may not send.
    void (*take)(void *context, const char *bytes, size_t size);
    void (*done)(void *context, const struct reply *reply);
    void *context;
};

struct client;

struct client *client_create(const struct access *access, struct error *error);
void client_destroy(struct client *client);

// Starts the request at once, and never sends one that changes something twice. The texts are
// copied. `done` is called exactly once, from one of the two functions below.
void client_send(struct client *client, const struct http_request *request);

// Returns when something has happened, or at this time on the monotonic clock.
void client_wait(struct client *client, int64_t until);
void client_abandon(struct client *client);

size_t client_in_flight(const struct client *client);

// How many connections the process may have open.
int64_t client_capacity(const struct client *client);

struct interruptions {
    int count, first_signal;
};

struct interruptions client_interruptions(const struct client *client);
