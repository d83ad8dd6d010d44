// Looks for small changes to one job that would have started it sooner. Each is tried by running
// the whole simulation again with it.
#pragma once

#include <jansson.h>

#include "sim/engine/replication.h"

// A list of {set, wait, text}: for each kind of change, the least of it that saves a tenth of the
// wait. Those that ask for no less come first. The trial must have run; its workload gains
// requests.
json_t *advice_for(struct replication *run, size_t index);
