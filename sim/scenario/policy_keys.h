// Reads a scenario's `policy`.
#pragma once

#include "sim/scenario/cluster/cluster_config.h"

enum { USUAL_MAX_ATTEMPTS = 100 };

// `doc` may be NULL. The policy borrows from the tree and the arena. `max_attempts` is no business
// of the scheduler's.
bool policy_keys_read(struct policy *policy, int64_t *max_attempts, const struct doc *doc,
                      const struct cluster_config *cluster_config, struct arena *arena,
                      struct warnings *warnings, struct error *error);

// The preset that a saved policy must still name beside its rules; or NULL. `doc` has been read.
const char *policy_keys_preset_to_save(const struct doc *doc,
                                       const struct cluster_config *cluster_config);
