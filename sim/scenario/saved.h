// A scenario in the forms that are stored: with every default spelt out.
#pragma once

#include "sim/scenario/scenario.h"

// YAML that repeats the run from any folder. The caller frees it; NULL with an error.
char *scenario_yaml(const struct scenario *scenario, struct error *error);

// Equal for scenarios whose replications are the same runs. Files count by their contents, not by
// their paths, so the shelf must record.
bool scenario_digest(const struct scenario *scenario, struct file_cache *file_cache,
                     uint64_t *digest, struct error *error);
