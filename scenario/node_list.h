// Reads a cluster from a CSV with a row for each node, as in Alibaba's 2023 GPU trace.
#pragma once

#include "base/arena.h"
#include "files/text.h"
#include "scheduler/cluster.h"

bool node_list_recognise(const struct text *text);

// Nodes keep their names and order; equal ones form a pool. The cluster borrows from `arena`.
bool node_list_read(struct cluster *cluster, const struct text *text, struct arena *arena,
                    struct error *error);
