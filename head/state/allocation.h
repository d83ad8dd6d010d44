// Where a job runs, as JSON that names nodes: for clients, and for putting it back after a restart.
#pragma once

#include "base/util/intern.h"
#include "scheduler/scheduler.h"

// [{"node": "a100-0", "tasks": 2, "devices": {"0": 1, "1": 1}}]. The caller frees it.
char *allocation_write(const struct cluster *cluster, const struct start *start);

// Reads such a text, which may be NULL, into node allocations that live in `arena`. They have what
// scheduler_restore needs, and no more. `nodes` has the cluster's names in order. False if the text
// is damaged or names a node that is not among them.
bool allocation_read(const char *text, const struct intern *nodes, struct arena *arena,
                     struct start *start);
