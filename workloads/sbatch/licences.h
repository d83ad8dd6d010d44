// Slurm's way of writing the licences that a job needs.
#pragma once

#include "base/util/arena.h"
#include "scheduler/request.h"

// Reads a list such as matlab,ansys@server:2 into `arena`. The counts of a name that comes twice
// are added up. Returns NULL for a text that Slurm would not take.
const struct resource *slurm_licences(const char *text, struct arena *arena);
