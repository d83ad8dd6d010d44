// A test must end and clean up while its token is valid. With an expired one it could stop no job.
#pragma once

#include "loadgen/run/dispatcher.h"

// When a JSON Web Token expires, in microseconds since 1970. It is NEVER for any other text.
int64_t token_expiry_of(const char *token);

// For a test that starts at `start`, in microseconds since 1970, and lasts at least `duration`.
// Fails if one of the target's tokens would not last for that and the clean-up. Otherwise it lowers
// `config->max_time` if need be, so that the test stops in time even if it runs long.
bool token_expiry_limit_test(const struct target *target, int64_t start, int64_t duration,
                             struct load_config *config, struct error *error);
