// Ties a scenario's clock to the calendar, so that any of its times may be written as a date.
#pragma once

#include "workloads/mix.h"

// Sets the mix's `start` and `zone`, and replaces each date in the tree by its time since that
// start. If something needs a start and the scenario has none, the dated traces give it.
bool calendar_resolve(const struct doc **root, struct mix *mix, struct file_cache *file_cache,
                      struct arena *arena, struct error *error);
