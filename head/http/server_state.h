// The inside of a server, for the files of this folder.
#pragma once

#include <microhttpd.h>
#include <nettle/sha2.h>

#include "base/util/format.h"
#include "head/http/server.h"

#define MICROSECONDS_PER_MILLISECOND INT64_C(1000)

// A time that has always passed.
#define AT_ONCE INT64_C(0)

enum {
    HTTP_STATUS_COUNT = 600, // every status code is lower
    MAX_EVENTS_PER_WAIT = 256,
};

struct server {
    const struct server_config *config;
    struct head head;
    struct MHD_Daemon *daemon;
    struct phrase url;
    int64_t clock_offset; // the head's time less that of CLOCK_BOOTTIME

    // The epoll set that the server sleeps on. An event's pointer says where it came from:
    // `&signal_fd`, `&hang_up_fd`, NULL for libmicrohttpd's own epoll set, or else a tail.
    int epoll_fd;
    int signal_fd;     // delivers SIGINT and SIGTERM
    bool is_signalled; // one of them has come
    bool is_stopping;  // the last turn is over, so every request is refused

    // For connections.c.
    int hang_up_fd;          // an epoll set that reports when a client has closed its end
    int64_t connections;     // those that are open, without any that came over the limit
    int64_t max_connections; // the configured limit, or less if the process lacks the files

    // For exchange.c.
    size_t open_exchanges;
    ARRAY(struct exchange *) awaiting_commit;    // their connections are suspended until then
    uint64_t response_counts[HTTP_STATUS_COUNT]; // by status

    // For access.c.
    uint8_t token_digest[SHA256_DIGEST_SIZE];

    // For tail.c.
    ARRAY(struct tail *) tails;
    uint64_t changes_tailed; // how many starts and ends the head had seen at their last update

    // For packages.c.
    struct intern package_names;
};

// Takes one turn, without waiting. Returns when the next is due, unless a client calls sooner.
int64_t server_take_turn(struct server *server);
