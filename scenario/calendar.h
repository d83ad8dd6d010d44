// Ties a scenario's clock to the calendar, so that any of its times may be written as a date.
#pragma once

#include "workloads/shelf.h"

// Reads `start` into `start`, or sets that to NEVER, and replaces each date in the tree by its time
// since then. If there are dates and no `start`, the dated traces give it.
bool calendar_resolve(const struct doc **root, int64_t *start, struct shelf *shelf,
                      struct arena *arena, struct error *error);
