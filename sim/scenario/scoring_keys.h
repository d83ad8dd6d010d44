// Reads `policy.scoring`, which says how the placement rule `kubernetes` scores nodes.
#pragma once

#include "base/io/doc.h"
#include "scheduler/pod_rules.h"

// Changes `scoring` as the map says, which may be NULL. It then borrows from the tree and the
// arena.
bool scoring_keys_read(struct scoring *scoring, const struct doc *map, struct arena *arena,
                       struct error *error);
