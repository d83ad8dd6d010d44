// Where a job runs, as JSON that names nodes: for clients, and for putting it back after a restart.
#pragma once

#include "base/util/intern.h"
#include "scheduler/scheduler.h"

// [{"node": "a100-0", "tasks": 2, "devices": {"0": 1, "1": 1}}]. The caller frees it.
char *allocation_write(const struct cluster *cluster, const struct start *start);

// Gives holdings with their node, tasks and shares, which live in `arena`. `nodes` has the
// cluster's names in order. False if the text is damaged or names another node.
bool allocation_read(const char *text, const struct intern *nodes, struct arena *arena,
                     struct start *start);
