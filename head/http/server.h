// The live head behind HTTP. One thread does everything, in turns: it plays what is due, lets
// libmicrohttpd read and answer whatever is ready, and commits the changes that were asked for.
#pragma once

#include "head/state/head.h"
#include "head/state/submission.h"

struct limits {
    int64_t jobs; // waiting or running
    int64_t connections;
    int64_t body; // bytes of a submit
    int64_t idle; // how long a connection may be silent
};

struct server_setup {
    struct head_config head;
    struct submit_config submit;
    struct limits limits;
    const char *address; // HOST:PORT
    const char *token;   // or NULL
};

struct server;

// Listens, and holds SIGINT and SIGTERM back for server_run. It borrows the setup. NULL with an
// error.
struct server *server_create(const struct server_setup *setup, struct error *error);
void server_destroy(struct server *server);

// Lives as long as the server.
const char *server_url(const struct server *server);

// Returns at one of those signals, when the requests under way have their answers.
void server_run(struct server *server);
