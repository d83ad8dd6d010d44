// A job's log over a WebSocket: it is sent as it grows, and closed when the job has ended.
#pragma once

#include "head/http/exchange.h"

// One client that follows one job. The server owns it.
struct tail;

// GET /api/jobs/ID/logs/tail: answers the WebSocket handshake. The tail begins once that is sent.
void tail_open(struct exchange *exchange);

// Reads from a tail whose socket is ready, and answers its pings and its close.
void tail_receive(struct tail *tail);

// Sends the tails what is new, and destroys those that are done. Returns when to call it again at
// the latest.
int64_t tails_update(struct server *server);

// Tells every tail that the server is going away, and destroys it.
void tails_close(struct server *server);
