// Looks for small changes to one job that would have started it sooner. Nothing is estimated: each
// change is tried by simulating the run with it.
#pragma once

#include <jansson.h>

#include "sim/engine/replication.h"
#include "sim/explain/wait_timeline.h"

// Returns a new list of {set, wait, text}. For each kind of change it has the smallest one that
// saves a tenth of the wait, without making the job fail or time out. Changes that ask for no less
// come first. The replication must have run, with the timeline as its observer. NULL with an error.
json_t *advice_for_job(struct replication *run, struct submit_context site,
                       const struct wait_timeline *timeline, struct error *error);
