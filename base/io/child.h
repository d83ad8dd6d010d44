// Runs another program, with no shell in between, and collects what it prints.
#pragma once

#include <stdbool.h>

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
