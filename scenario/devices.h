// Reads how a pool's GPUs are shared or cut up: `gpu_memory`, `sharing`, `mig` and `mig_speed`.
#pragma once

#include "files/doc.h"
#include "scheduler/cluster.h"

// `map` is the pool's. The pool borrows from the tree and the arena.
bool devices_read(struct pool *pool, const struct doc *map, struct arena *arena,
                  struct error *error);
