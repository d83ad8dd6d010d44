// Runs another program. No shell interprets its arguments.
#pragma once

#include <stdint.h>

#include "base/util/error.h"

struct child {
    bool started;    // false if it could not be run, as when there is no such program
    bool succeeded;  // it exited with status 0
    bool timed_out;  // it was killed for taking too long
    bool overflowed; // it was killed for writing too much
    int exit_status; // if it exited
    char *out;       // its standard output; never NULL
    size_t out_size; // in bytes, of which some may be zero
    char *err;       // its standard error, without the line ends at its end; never NULL
};

// Runs a command with no input, and waits for it to end. `arguments` ends with NULL, and its first
// is looked up in PATH. `folder` is the working folder, or NULL for our own. The caller passes the
// result to child_free.
struct child child_run(const char *const *arguments, const char *folder);
void child_free(struct child *child);

// As child_run, in our own working folder, and with an open file as the command's standard input.
struct child child_run_on(const char *const *arguments, int input);

struct child_limits {
    const char *const *environment; // all of its variables, ending with NULL
    int64_t timeout;                // in microseconds
    size_t max_output;              // in bytes, of both streams together; 0 for no limit
};

// As child_run, in our own working folder. The command gets a process group of its own, all of
// which is killed at either limit. Only one such command may run at a time.
struct child child_run_within(const char *const *arguments, struct child_limits limits);

// Kills the command that child_run_within is waiting for, if there is one: Ctrl-C does not reach
// its process group. It is safe in a signal handler.
void child_kill_running(void);
