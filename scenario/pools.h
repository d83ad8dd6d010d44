// Reads a cluster that is written as pools of like nodes.
#pragma once

#include "files/doc.h"
#include "scheduler/cluster.h"

// The cluster borrows from the tree and from `arena`.
bool pools_read(struct cluster *cluster, const struct doc *map, struct arena *arena,
                struct error *error);
