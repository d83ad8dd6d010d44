// A scenario in the two forms that are stored: as YAML beside its results, and as a digest that
// identifies its runs. Both are made with every default spelt out.
#pragma once

#include "sim/scenario/scenario.h"

// Returns YAML that repeats the run from any folder, or NULL with an error. The caller frees it.
char *scenario_to_yaml(const struct scenario *scenario, struct error *error);

// Computes a digest that is equal for scenarios whose replications are the same runs. Files count
// by their contents and not by their paths, so the file cache must have `records` set.
bool scenario_digest(const struct scenario *scenario, struct file_cache *files, uint64_t *digest,
                     struct error *error);
