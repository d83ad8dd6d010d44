// Finds keys of accounts, QOS and reservations that are well formed, but would change nothing. Only
// what the user wrote is looked at, for a site's exports may well hold such things. Most get only a
// warning, because the baseline of a sweep may have them on purpose.
#pragma once

#include "sim/scenario/scenario.h"

// The scenario has been read in full.
bool unused_keys_check(const struct scenario *scenario, struct file_cache *files,
                       struct error *error);
