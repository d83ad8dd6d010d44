// Child processes: another program, run with no shell in between; or a copy of this one.
#pragma once

#include "base/util/error.h"

struct child {
    bool started;   // false if it could not be run, as when there is no such program
    bool succeeded; // it exited with status 0
    char *out;      // its standard output; never NULL
    char *err;      // its standard error, without the line ends at its end; never NULL
};

// Runs a command with no input, and waits for it to end. `arguments` ends with NULL, and its first
// is looked up in PATH. `folder` is the working folder, or NULL for our own. The caller passes the
// result to child_free.
struct child child_run(const char *const *arguments, const char *folder);
void child_free(struct child *child);

typedef void child_function(void *context, void *answer);

// Calls the function in a copy of this process, and brings back the `size` bytes of `answer` that
// it filled in. Whatever else it changes is lost, so it can try something out on any state, however
// large, at the cost of only the pages that it touches. No other thread may be running.
bool child_call(child_function *function, void *context, void *answer, size_t size,
                struct error *error);
