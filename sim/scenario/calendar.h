// Ties a scenario's clock to the calendar, so that any of its times may be written as a date.
#pragma once

#include "workloads/mix.h"

// Sets the mix's `start` and `zone`, and replaces `*root` by a tree in `arena` in which each date
// has become the seconds since that start. If a date or a daily cycle of arrivals needs a start and
// the scenario gives none, the start is taken from its dated traces.
bool calendar_resolve(const struct doc **root, struct mix *mix, struct file_cache *files,
                      struct arena *arena, struct error *error);
