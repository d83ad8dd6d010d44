// Counts the server's connections, and notices those whose clients have gone.
//
// A connection that comes over the limit is still accepted, so that its client can be told why it
// is refused. It stays a surplus connection for its whole life, and is never counted.
#pragma once

#include "head/http/server_state.h"

// Beyond so many, clients wait in the listening socket's backlog.
enum { MAX_SURPLUS_CONNECTIONS = 256 };

// Raises the process's limit on open files. Returns how many of the wanted connections then fit.
int64_t connections_make_room(int64_t wanted);

// libmicrohttpd calls this when a connection opens, and when it closes. `context` is the server.
void connections_track(void *context, struct MHD_Connection *connection, void **socket_context,
                       enum MHD_ConnectionNotificationCode event);

// Whether the server was at its limit when this connection came.
bool connection_is_surplus(struct MHD_Connection *connection);

// Shortens the idle time of each connection whose client has just closed its end. libmicrohttpd
// misses a close that comes together with part of a request, and would wait for the whole time.
void connections_expire_hung_up(const struct server *server);
