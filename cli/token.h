// Reads a token from --token-file, or else from the environment. No message shows it.
#pragma once

#include "cli/command.h"

// `variable` is tried before HEADROOM_TOKEN, unless it is NULL. The token lives as long as the
// call, and is NULL if there is none.
bool token_read(struct call *call, const char *variable, const char **token);
