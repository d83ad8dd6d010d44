// Reads the options of `stress` that say where the head is, and how to get in.
#pragma once

#include "cli/command.h"
#include "loadgen/targets/target.h"

// All but the timeout. The target borrows from the call.
bool target_read(struct target *target, struct call *call);
