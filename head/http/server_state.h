// The inside of a server, for its own parts.
#pragma once

#include <microhttpd.h>

#include <nettle/sha2.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "head/http/server.h"

#define JSON_TYPE "application/json; charset=utf-8"
#define TEXT_TYPE "text/plain; charset=utf-8"

enum { STATUS_CODES = 600 };

// One request, from its headers to its answer.
struct exchange {
    struct server *server;
    struct MHD_Connection *connection;
    const struct route *route; // NULL once it is refused
    char *name;                // the part of the path that the route leaves open
    ARRAY(char) body;
    size_t received;
    uint64_t tailed; // the sequence of the job whose log it will follow
    unsigned status;
    struct MHD_Response *response;
};

struct route {
    const char *method;
    const char *before, *after; // the path; with an `after`, a name stands between them
    void (*answer)(struct exchange *exchange);
    enum { BODY_IGNORED, BODY_KEPT, BODY_PACKAGE } body;
};

struct server {
    const struct server_setup *setup;
    struct head head;
    struct MHD_Daemon *daemon;
    struct phrase url;
    int poller, signals;
    int hang_ups; // an epoll set of the connections, which tells when a client has closed its end
    size_t open_exchanges;
    bool is_signalled, is_stopping;
    int64_t clock_offset; // from the monotonic clock to the wall's
    uint8_t token_digest[SHA256_DIGEST_SIZE];
    int64_t connections, max_connections;

    ARRAY(struct exchange *) committing; // suspended until the turn's commit
    ARRAY(struct tail *) tails;
    uint64_t changes_told; // the starts and ends that they have heard of
    struct intern packages;
    uint64_t responses[STATUS_CODES];
};

// server.c: returns when the next turn is due, unless a client calls sooner.
int64_t server_take_turn(struct server *server);

// listener.c: returns a listening socket, or -1 with an error.
int listener_open(const char *address, bool may_be_public, struct phrase *url, struct error *error);
// Whether the text is a numeric IPv4 or IPv6 address on loopback.
bool listener_is_loopback_literal(const char *text);

// access.c: false once it has set the exchange's refusal.
bool access_allows(struct exchange *exchange, const char *method);
void token_digest(const char *token, uint8_t digest[SHA256_DIGEST_SIZE]);

// exchange.c: libmicrohttpd's callbacks.
enum MHD_Result exchange_step(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **state);
void exchange_end(void *server, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode why);
void exchange_count_connection(void *shared, struct MHD_Connection *connection, void **state,
                               enum MHD_ConnectionNotificationCode event);
const char *exchange_header(const struct exchange *exchange,
                            const char *name); // empty if it is missing

// reply.c: each sets the exchange's answer, in place of any earlier one.
void reply_with(struct exchange *exchange, unsigned status, const char *type,
                struct MHD_Response *response);
void reply_owned(struct exchange *exchange, const char *type,
                 char *text);                             // with 200; it frees the text
void reply_json(struct exchange *exchange, json_t *tree); // with 200; it frees the tree
void reply_error(struct exchange *exchange, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// routes.c: sets the exchange's route, or its error.
void routes_match(struct exchange *exchange, const char *method, const char *path);
struct live_job *route_job(struct exchange *exchange); // or NULL, with a 404

// listing.c, metrics.c and tail.c: more routes.
void answer_list(struct exchange *exchange);
void answer_metrics(struct exchange *exchange);
void answer_tail(struct exchange *exchange);

// Sends the tails what is new, and ends those that are done. Returns when to call it again at the
// latest.
int64_t tails_tend(struct server *server);
void tail_receive(struct tail *tail);
void tails_close(struct server *server);
