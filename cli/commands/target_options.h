// Reads the options of `stress` that say where the head is, and how to get in.
#pragma once

#include "cli/command.h"
#include "loadgen/targets/target.h"

// Sets up the target, all but its timeout. It borrows from the call, and the caller frees it even
// after a failure.
bool target_options_read(struct target *target, struct call *call);
