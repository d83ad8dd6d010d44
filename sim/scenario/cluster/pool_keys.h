// The keys of a pool in a scenario. One table, in pool_keys.c, says which keys exist and how each
// is read. A pool is saved as the user wrote it, so a new key is saved without further code.
#pragma once

#include "base/io/doc.h"
#include "workloads/model/slurm_config.h"

// The default `overhead` of each way of sharing a GPU. These are one vendor's measurements: see
// docs/simulate/gpus.md.
#define TIME_SLICE_OVERHEAD 1.11
#define MPS_OVERHEAD 0.44

// A GPU that supports MIG has this many compute slices.
enum { MIG_COMPUTE_SLICES = 7 };

// What the reader of a key works with.
struct pool_reader {
    struct pool *pool;                // holds the defaults, or what the cluster file gave
    int64_t nodes;                    // how many the pool is to have, in all its parts
    const struct slurm_config *slurm; // NULL unless the cluster is from a slurm.conf
    struct arena *arena;

    // What the keys give that is no member of the pool. Each is zeroed without its key.
    int64_t min_nodes; // of `autoscale`, in all its parts
    int64_t nodes_per_rack;
    const struct reservation *maintenance;
    size_t maintenance_count;
};

// Fails unless this item of a `cluster` map is a pool: a map that has only known keys.
bool pool_keys_check(const struct doc_item *item, struct error *error);

// Reads the keys in `map` into the reader's pool and its `nodes`. What `map` lacks is left alone.
// The pool borrows from the tree and the arena.
bool pool_keys_read(struct pool_reader *reader, const struct doc *map, struct error *error);

// The readers of the larger keys. Each is given its key's value. They are in pool_sharing.c,
// pool_mig.c, pool_failures.c and pool_maintenance.c.
bool pool_read_sharing(struct pool_reader *reader, const struct doc *map, struct error *error);
bool pool_read_mig(struct pool_reader *reader, const struct doc *list, struct error *error);
bool pool_read_mig_speed(struct pool_reader *reader, const struct doc *map, struct error *error);
bool pool_read_failures(struct pool_reader *reader, const struct doc *map, struct error *error);
bool pool_read_outages(struct pool_reader *reader, const struct doc *list, struct error *error);
bool pool_read_maintenance(struct pool_reader *reader, const struct doc *list, struct error *error);

// Adds the `maintenance` that was read to the cluster's reservations.
void pool_add_maintenance(struct cluster *cluster, const struct pool_reader *reader);

// `outages` numbers the nodes through the whole pool, and every part of the pool is given the whole
// list. This leaves each part only the outages of its own nodes, numbered within that part.
void pool_split_outages(struct cluster *cluster, const char *name, struct arena *arena);
