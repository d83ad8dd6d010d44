// Things that the user should know but that stop nothing. A zeroed list is empty.
#pragma once

#include "base/util/intern.h"

struct warnings {
    struct intern texts; // in order; a repeated one is kept once
};

// `warnings` may be NULL, where nobody listens.
void warn(struct warnings *warnings, const char *format, ...) __attribute__((format(printf, 2, 3)));
void warnings_free(struct warnings *warnings);
void warnings_add(struct warnings *warnings, const struct warnings *more);
