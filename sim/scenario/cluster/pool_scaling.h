// Reads how a pool's nodes come and go: its keys `autoscale` and `spot`.
#pragma once

#include "sim/scenario/cluster/pool_keys.h"

// How long a node takes to boot where nobody has said. No cluster file states it.
#define ASSUMED_BOOT (3 * MINUTE)

// Returns the settings of a pool that scales, of which only the minimum is known.
struct autoscale autoscale_with_min(uint32_t min);

// Reads `boot` and `idle` from a map, and leaves alone what it lacks.
bool autoscale_read_times(struct autoscale *autoscale, const struct doc *map, struct arena *arena,
                          struct error *error);

// Makes all of a pool's nodes stay. Spot nodes are still taken away, and are replaced at once.
void pool_fix_size(struct pool *pool);

// The readers of the two keys. Each takes `none` too, which undoes what a cluster file gave.
bool pool_read_autoscale(struct pool_reader *reader, const struct doc *value, struct error *error);
bool pool_read_spot(struct pool_reader *reader, const struct doc *value, struct error *error);

// Fails if the keys of the pool that `item` describes contradict each other about its size or its
// price. `is_new` is false for a pool of a cluster file.
bool pool_check_scaling(const struct doc_item *item, bool is_new, struct error *error);

// Gives each part of that pool its share of the minimum. Call it once the pool has its nodes.
bool pool_set_minimum(struct cluster *cluster, const struct doc_item *item,
                      const struct pool_reader *reader, struct error *error);
