// A test must end, and clean up, while its token is good: with a dead one, it could stop no job.
#pragma once

#include "loadgen/run/driver.h"

// When a JSON Web Token expires, in microseconds since 1970; NEVER for any other text.
int64_t expiry_of_token(const char *token);

// For a test that starts at this time since 1970, and takes at least `length`. Refuses it if one of
// the target's tokens would not last; else shortens `max_time`, if need be, so that they do.
bool expiry_bound_test(const struct target *target, int64_t start, int64_t length,
                       struct conduct *conduct, struct error *error);
