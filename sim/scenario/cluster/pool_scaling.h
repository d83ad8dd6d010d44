// Reads how a pool's nodes come and go: its keys `autoscale` and `spot`.
#pragma once

#include "sim/scenario/cluster/pool_keys.h"

// How long a node takes to boot where nobody has said. No cluster file states it.
#define ASSUMED_BOOT (3 * MINUTE)

// Returns the settings of a pool that scales, of which only the minimum is known.
struct autoscale autoscale_with_min(uint32_t min);

// The readers of the two keys. Each takes `none` too, which undoes what a cluster file gave.
bool pool_read_autoscale(struct pool_reader *reader, const struct doc *value, struct error *error);
bool pool_read_spot(struct pool_reader *reader, const struct doc *value, struct error *error);

// Sets the minimum of each part of the pool that `item` describes, and checks what its keys mean
// together. Call it once the pool has its nodes.
bool pool_finish_scaling(struct cluster *cluster, const struct doc_item *item,
                         const struct pool_reader *reader, struct error *error);
