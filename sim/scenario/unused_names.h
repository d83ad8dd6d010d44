// Finds the QOS, accounts and users that a scenario adds, and that no job is in. Such a name is
// most likely a mistake for one that was there already.
#pragma once

#include "sim/scenario/scenario.h"

// It builds the workload, but only if a name was added.
void unused_names_warn(const struct scenario *scenario, struct file_cache *files,
                       struct warnings *warnings);
