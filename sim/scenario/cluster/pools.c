#include "sim/scenario/cluster/pools.h"

#include <string.h>

#include "base/util/intern.h"
#include "base/util/memory.h"
#include "sim/scenario/cluster/cluster_limits.h"
#include "sim/scenario/cluster/pool_keys.h"
#include "sim/scenario/cluster/pool_resize.h"
#include "sim/scenario/cluster/pool_scaling.h"
#include "sim/scenario/cluster/racks.h"

bool pools_add(struct cluster *cluster, struct pool pool, int64_t nodes, struct origin origin,
               struct arena *arena, struct error *error)
{
    struct cluster_size size = {.nodes = (int64_t)cluster->nodes.count};
    if (!cluster_limits_add(&size, nodes, &pool, origin, error))
        return false;
    if (cluster->pools.count == CLUSTER_MAX_POOLS)
        return fail_at(error, origin, "a cluster may have at most 10,000 pools");

    uint32_t number = cluster_add_pool(cluster, pool);
    for (int64_t node = 0; node < nodes; node++) {
        const char *name = arena_format(arena, "%s-%lld", pool.name, (long long)node);
        cluster_add_node(cluster, number, name);
    }
    return true;
}

// Appends the names of the pools to the error, each once however many parts it has.
static void append_pool_names(const struct cluster *cluster, struct error *error)
{
    struct intern seen = {0};
    ARRAY(const char *) names = {0};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        const char *name = cluster->pools.items[pool].name;
        uint32_t number = intern_add_text(&seen, name);
        if (number == names.count)
            array_push(&names, name);
    }

    names_list(NAMES_OF(names.items, names.count), error);
    array_free(&names);
    intern_free(&seen);
}

static bool fail_without_cpus(const struct cluster *cluster, const struct doc_item *item,
                              struct error *error)
{
    error_write(error, false, "pool '%.80s' needs `cpus`, the CPUs of each node, such as 64",
                item->key);

    // A mistyped pool name in a --set or an option makes a new pool that has only that one key.
    bool may_be_mistyped = item->origin.line == 0 || item->value->count == 1;
    if (may_be_mistyped && cluster->pools.count > 0) {
        error_append(error, "; or did you mean the pool ");
        append_pool_names(cluster, error);
        error_append(error, "?");
    }
    return failed_at(error, item->origin);
}

static bool add_pool(struct cluster *cluster, const struct doc_item *item,
                     struct pool_reader *reader, struct error *error)
{
    if (!doc_get(item->value, "cpus"))
        return fail_without_cpus(cluster, item, error);

    struct pool pool = {.name = item->key, .memory = MEMORY_UNLIMITED};
    if (reader->slurm)
        pool.weight = SLURM_DEFAULT_WEIGHT;

    reader->pool = &pool;
    reader->nodes = 1;
    bool ok = pool_keys_read(reader, item->value, error);
    reader->pool = NULL;
    if (!ok)
        return false;
    return pools_add(cluster, pool, reader->nodes, item->origin, reader->arena, error);
}

// The keys apply to each part of the pool, but `nodes` and `outages` count the nodes of all parts.
static bool change_pool(struct cluster *cluster, const struct doc_item *item,
                        struct pool_reader *reader, struct error *error)
{
    const char *name = item->key;
    reader->nodes = pool_count_nodes(cluster, name);
    for (size_t part = 0; part < cluster->pools.count; part++) {
        reader->pool = &cluster->pools.items[part];
        if (strcmp(reader->pool->name, name) != 0)
            continue;
        if (!pool_keys_read(reader, item->value, error))
            return false;
    }

    if (!pool_resize(cluster, reader->slurm, name, reader->nodes, item->origin, reader->arena,
                     error))
        return false;
    if (doc_get(item->value, "outages"))
        pool_split_outages(cluster, name, reader->arena);
    return true;
}

// Sets the entry of each part of the named pool.
static void note_rack_size(const struct cluster *cluster, const char *name, int64_t size,
                           int64_t *nodes_per_rack)
{
    for (size_t part = 0; part < cluster->pools.count; part++)
        if (strcmp(cluster->pools.items[part].name, name) == 0)
            nodes_per_rack[part] = size;
}

// `nodes_per_rack` is by pool, and is filled in.
static bool read_each_pool(struct cluster *cluster, const struct doc *map,
                           const struct slurm_config *slurm, int64_t *nodes_per_rack,
                           struct arena *arena, struct error *error)
{
    size_t file_pool_count = cluster->pools.count;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (!pool_keys_check(item, error))
            return false;

        struct names file_pools = NAMES_OF(cluster->pools.items, file_pool_count);
        bool is_new = names_find(file_pools, item->key) == NO_INDEX;
        struct pool_reader reader = {.slurm = slurm, .arena = arena};
        bool ok;
        if (is_new)
            ok = add_pool(cluster, item, &reader, error);
        else
            ok = change_pool(cluster, item, &reader, error);
        if (!ok || !pool_check_scaling(item, is_new, error))
            return false;
        if (!pool_set_minimum(cluster, item, &reader, error))
            return false;

        pool_add_maintenance(cluster, &reader);
        if (reader.nodes_per_rack > 0)
            note_rack_size(cluster, item->key, reader.nodes_per_rack, nodes_per_rack);
    }
    return true;
}

bool pools_read(struct cluster *cluster, const struct doc *map, const struct slurm_config *slurm,
                struct arena *arena, struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "cluster", "{a100: {nodes: 4, cpus: 64, gpus: 8}}", error))
        return false;
    if (map->count == 0 && cluster->pools.count == 0)
        return fail_at(error, map->origin,
                       "the cluster has no pools; add one such as a100: {nodes: 4, cpus: 64}");

    size_t most_pools = cluster->pools.count + map->count;
    int64_t *nodes_per_rack = memory_zeroed(most_pools, sizeof *nodes_per_rack);
    bool ok = read_each_pool(cluster, map, slurm, nodes_per_rack, arena, error);
    if (ok)
        racks_assign(cluster, nodes_per_rack, slurm, arena);
    free(nodes_per_rack);
    if (!ok)
        return false;

    return cluster_limits_check(cluster, map->origin, error);
}
