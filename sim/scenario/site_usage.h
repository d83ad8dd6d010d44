// The usage in sshare is of the moment at which the exports were made. If a history that ends there
// is replayed, its jobs are already in that usage, and would be charged a second time.
#pragma once

#include "sim/scenario/calendar.h"
#include "sim/scenario/scenario.h"

// Takes the scenario's usage back to the start of the history that it replays, if there is one: it
// deducts what the recorded jobs were charged, and undoes the decay of the rest.
bool site_usage_rewind(struct scenario *scenario, const struct calendar *calendar,
                       struct file_cache *files, struct error *error);
