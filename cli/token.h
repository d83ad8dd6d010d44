// Reads a token from --token-file, or else from the environment. No message ever shows the token.
#pragma once

#include "cli/command.h"

// In the environment, `variable` is tried first, unless it is NULL, and then HEADROOM_TOKEN. The
// token lives as long as the call. It is NULL if there is none, which is no error.
bool token_read(struct call *call, const char *variable, const char **token);
