// Collects things that the user should know but that stop nothing. A zeroed list is empty.
#pragma once

#include "base/util/intern.h"

struct warnings {
    struct intern texts; // in the order given; a repeated warning is kept once
};

// Adds a warning. A caller that wants no warnings passes NULL for the list.
void warn(struct warnings *warnings, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Adds a copy of each warning in `more`. `warnings` may be NULL.
void warnings_add(struct warnings *warnings, const struct warnings *more);

void warnings_free(struct warnings *warnings);
