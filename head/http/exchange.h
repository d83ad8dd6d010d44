// One request and its response. A request goes through these steps:
//
// 1. Its headers arrive. The connection limit and the access checks apply, and a route is found.
// 2. Its body arrives, in pieces, and is checked against the limit on its size.
// 3. The route's handler sets the reply, and may propose a change to the head.
// 4. If it did, the connection is suspended until the turn's commit, which may replace the reply.
// 5. The reply is sent.
//
// A refusal in step 1 or 2 sets the reply early, and then no handler runs.
#pragma once

#include "head/http/server_state.h"

struct exchange {
    struct server *server;
    struct MHD_Connection *connection;

    const struct route *route; // NULL once the request is refused
    char *path_parameter;      // a job's id or a package's name; NULL if the route has none
    ARRAY(char) body;          // empty unless the route keeps it
    size_t bytes_received;     // of the body, whether it is kept or not
    uint64_t tailed_sequence;  // of the job whose log the connection will follow as a WebSocket

    struct MHD_Response *response; // NULL until there is a reply
    unsigned status;
};

// Returns a header of the request, or an empty text if it is missing. It lasts as long as the
// exchange.
const char *exchange_header(const struct exchange *exchange, const char *name);

// Whether the request has this header, and it is not empty.
bool exchange_has_header(const struct exchange *exchange, const char *name);

// libmicrohttpd calls this for the headers, for each piece of the body, at the body's end, and
// again after a suspension. `context` is the server, and `request_context` holds the exchange.
enum MHD_Result exchange_step(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *data_size, void **request_context);

// libmicrohttpd calls this when a request is over, however it ended. It frees the exchange.
void exchange_end(void *context, struct MHD_Connection *connection, void **request_context,
                  enum MHD_RequestTerminationCode reason);
