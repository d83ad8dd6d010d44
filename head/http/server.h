// The live head behind HTTP, with the routes of Ray's Jobs API.
//
// One thread does everything, in turns. In a turn it plays what is due, lets libmicrohttpd read and
// answer whatever is ready, commits the changes that clients asked for, and updates the log tails.
#pragma once

#include "head/state/head.h"
#include "head/state/submission.h"

// What the server refuses to go beyond.
struct server_limits {
    int64_t jobs;        // waiting or running
    int64_t connections; // open at once
    int64_t body;        // the bytes of a request's body, unless it is a package
    int64_t idle;        // how long a connection may be silent
};

struct server_config {
    struct head_config head; // the server replaces its speed with `submit.speed`
    struct submit_config submit;
    struct server_limits limits;
    const char *address; // HOST:PORT
    const char *token;   // the bearer token that every request needs; or NULL
};

struct server;

// Opens the head and listens. It blocks SIGINT and SIGTERM, so that server_run gets them. It
// borrows the config. Returns NULL with an error.
struct server *server_create(const struct server_config *config, struct error *error);

// Closes the connections and the head. The server may be NULL.
void server_destroy(struct server *server);

// Where it listens, such as http://127.0.0.1:8265. The server owns the text.
const char *server_url(const struct server *server);

// Serves until SIGINT or SIGTERM, and returns when the requests under way have their answers. It
// ends in the same way, but with an error, if a script of the policy fails.
bool server_run(struct server *server, struct error *error);
