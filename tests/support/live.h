// A `headroom serve` of the test's own on loopback, and a small HTTP client for it. There is one
// server at a time. Whatever these functions return lasts until the test's tear-down.
#pragma once

#include <sys/types.h>

#include "tests/support/sandbox.h"

// cmocka tear-down. It stops the server, if that still runs, and leaves the sandbox.
int live_leave(void **state);
#define LIVE(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, live_leave)

// A scenario for live_start, with the nodes n-0 and n-1. Options may follow it.
#define TWO_NODES                                                                                  \
    "burst --cluster '{n: {nodes: 2, cpus: 8, gpus: 2, memory: 8G, "                               \
    "labels: {zone: a}, resources: {key: 1}}}' "

// Job fields for live_submit that take all the GPUs of TWO_NODES.
#define ALL_GPUS "{'tasks': 4, 'gpus': 1}"

// Starts the server, and returns its process once it listens. The arguments are a shell's words
// after `serve`.
pid_t live_start(const char *arguments);

const char *live_url(void);

// Sends SIGTERM, and checks that the server ends with status 0.
void live_stop(void);

// Waits for the server to end by itself, and checks its status.
void live_await_exit(int status);

// Sends SIGKILL, to stand for a crash.
void live_kill(void);

struct reply {
    int status;          // 0 if the server closed the connection without an answer
    const char *headers; // from the status line on; with a status of 0, whatever was sent
    const char *body;
};

// Returns a socket that is connected to the server. A read of it gives up after a minute.
int live_connect(void);
void live_send(int socket, const char *text);

// Reads until the server closes the connection, and closes the socket too.
struct reply live_receive(int socket);

// Returns a whole request. `target` is like "GET /api/version", and each line of `headers` ends
// with \r\n.
const char *request_of(const char *target, const char *headers, const char *body);

// Sends such a request on a connection of its own.
struct reply live_call(const char *target, const char *headers, const char *body);

// Checks the status of a call, and returns its body.
const char *live_expect(int status, const char *target, const char *body);

// Checks that a GET gives 200, and returns its JSON.
json_t *live_get(const char *path);

// Returns the record of a job, which must exist.
json_t *live_record(const char *id);

// Submits `sleep SECONDS` with this JSON of job fields, in which ' stands for ".
void live_submit(const char *id, const char *seconds, const char *fields);

// Asks until the job has this status, for about a minute, and returns its record.
json_t *live_await(const char *id, const char *status);

// Asks until a call gives this status, for about a minute.
void live_await_reply(int status, const char *target);

// "a:RUNNING b:PENDING", for the jobs that the list gives with this query.
const char *live_statuses(const char *query);
