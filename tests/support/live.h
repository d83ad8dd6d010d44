// A `headroom serve` of the test's own on loopback, and a small HTTP client for it.
#pragma once

#include <sys/types.h>

#include "tests/support/sandbox.h"

// Kills the server, if it still runs, and leaves the sandbox.
int live_leave(void **state);
#define LIVE(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, live_leave)

#define TWO_NODES                                                                                  \
    "burst --cluster '{n: {nodes: 2, cpus: 8, gpus: 2, memory: 8G, labels: {zone: a}, resources: " \
    "{key: 1}}}' "

// There is one at a time. The arguments are a shell's words after `serve`.
pid_t live_start(const char *arguments);

const char *live_url(void);
// Checks that it ends well at SIGTERM.
void live_stop(void);
void live_kill(void);

struct reply {
    int status;
    const char *headers, *body;
};

int live_connect(void);
void live_send(int socket, const char *text);

// Reads until the server closes the connection, and closes it too.
struct reply live_receive(int socket);

// `headers` ends each line with \r\n. `target` is like "GET /api/version".
const char *request_of(const char *target, const char *headers, const char *body);
struct reply live_call(const char *target, const char *headers, const char *body);

// These expect this status, or 200.
const char *live_expect(int status, const char *target, const char *body);
json_t *live_get(const char *path);

// Submits `sleep SECONDS` with this JSON of job fields, in which ' stands for ".
void live_submit(const char *id, const char *seconds, const char *fields);

// Asks until the job has this status, for up to a minute, and returns its record.
json_t *live_await(const char *id, const char *status);

// "a:RUNNING b:PENDING", for the jobs that the list gives with this query.
const char *live_statuses(const char *query);
