// Reads when a pool's nodes are down: `failures` and `outages`.
#pragma once

#include "base/io/doc.h"
#include "scheduler/cluster.h"

// `map` is the pool's, which is to have so many nodes. The pool borrows from the arena.
bool downtime_read(struct pool *pool, int64_t nodes, const struct doc *map, struct arena *arena,
                   struct error *error);

// Outages are read with their nodes counted through the whole pool. This leaves each of its parts
// only its own, counted within it.
void downtime_deal_out(struct cluster *cluster, const char *name, struct arena *arena);
