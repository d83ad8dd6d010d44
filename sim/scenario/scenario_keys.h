// The top-level keys of a scenario. One table says which keys exist, how each is read, and how each
// is saved, so a key that can be read is always in the saved scenario and in its digest too.
#pragma once

#include "sim/scenario/calendar.h"
#include "sim/scenario/scenario.h"

// Fills in the scenario from `root`, whose dates must have been resolved (see calendar.h). A member
// whose key is left out gets its default.
bool scenario_keys_read(struct scenario *scenario, const struct doc *root,
                        struct calendar *calendar, struct file_cache *files, struct error *error);

// Returns a tree that reads back as the same scenario from any folder. It lives in `arena`, and
// borrows from the scenario.
const struct doc *scenario_keys_save(const struct scenario *scenario, struct arena *arena);
