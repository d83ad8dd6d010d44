// Reads how a pool's GPUs are shared or cut up: `gpu_memory`, `sharing`, `mig` and `mig_speed`.
#pragma once

#include "base/io/doc.h"
#include "scheduler/cluster.h"

// One vendor's measurements: see docs/sharing.md.
#define TIME_SLICE_OVERHEAD 1.11
#define MPS_OVERHEAD 0.44
#define SLICE_SPEED_EXPONENT 0.7

// `map` is the pool's. The pool borrows from the tree and the arena.
bool gpu_keys_read(struct pool *pool, const struct doc *map, struct arena *arena,
                   struct error *error);
