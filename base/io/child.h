// Runs another program, with no shell in between, and collects what it prints.
#pragma once

#include <stdbool.h>

struct child {
    bool started; // false if there is no such program
    bool succeeded;
    char *out, *err; // `err` has no last line end
};

// `words` ends with NULL; the first is looked up in PATH. `folder` is where it runs, or NULL.
struct child child_run(const char *const *words, const char *folder);
void child_free(struct child *child);
