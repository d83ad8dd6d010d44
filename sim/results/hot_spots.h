// Finds overload that the load of the whole cluster, over the whole run, would hide.
#pragma once

#include "sim/engine/replication.h"

// Warns of pools that are overloaded by the jobs which can run nowhere else, and of streams that
// overload the cluster for as long as they last. The replication must have been screened or run.
void warn_of_hot_spots(const struct replication *run, struct warnings *warnings);
