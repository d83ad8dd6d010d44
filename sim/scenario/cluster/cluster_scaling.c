#include "sim/scenario/cluster/cluster_scaling.h"

#include <string.h>

#include "base/util/format.h"
#include "sim/scenario/cluster/pool_resize.h"
#include "sim/scenario/cluster/pool_scaling.h"
#include "workloads/model/value.h"

// Returns what the scenario says of a pool at this path, such as "autoscale.boot"; or NULL.
static const struct doc *written_for(const struct scaling_keys *keys, const char *pool,
                                     const char *path)
{
    return doc_at(doc_get(keys->cluster, pool), path);
}

// The sizes of the pools that scale, added up.
struct scaled_nodes {
    int64_t min;
    int64_t max;
};

static struct scaled_nodes count_scaled_nodes(const struct cluster *cluster)
{
    struct scaled_nodes nodes = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->autoscale.is_on) {
            nodes.min += pool->autoscale.min;
            nodes.max += pool->nodes;
        }
    }
    return nodes;
}

static bool can_grow(const struct pool *pool)
{
    return pool->autoscale.is_on && pool->autoscale.min < pool->nodes;
}

// Where the pools compete for a file's limit, the cluster has no one largest size. The remedy
// shares the limit out evenly.
static bool check_largest_size_is_known(const struct cluster *cluster,
                                        const struct scaling_keys *keys, struct error *error)
{
    struct scaled_nodes nodes = count_scaled_nodes(cluster);
    if (cluster->max_scaled_nodes == 0 || nodes.max <= cluster->max_scaled_nodes)
        return true;

    int64_t growing = 0;
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (can_grow(&cluster->pools.items[index]))
            growing++;
    int64_t growth = max_i64((cluster->max_scaled_nodes - nodes.min) / max_i64(growing, 1), 1);

    error_write(error, false,
                "the file's max_workers is too few for every node type to have its most; give the "
                "nodes of each in this form:");
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (can_grow(pool))
            error_append(error, " --set cluster.%.80s.nodes=%lld", pool->name,
                         (long long)min_i64(pool->autoscale.min + growth, pool->nodes));
    }
    return failed_at(error, keys->autoscale->origin);
}

static bool fix_all_sizes(struct cluster *cluster, const struct scaling_keys *keys,
                          struct error *error)
{
    if (!check_largest_size_is_known(cluster, keys, error))
        return false;

    cluster->max_scaled_nodes = 0;
    for (size_t index = 0; index < cluster->pools.count; index++)
        pool_fix_size(&cluster->pools.items[index]);
    return true;
}

// The times hold for each pool that has none of its own in the scenario.
static bool read_times(struct cluster *cluster, const struct scaling_keys *keys,
                       struct error *error)
{
    struct autoscale usual = {0};
    if (!autoscale_read_times(&usual, keys->autoscale, keys->arena, error))
        return false;

    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *pool = &cluster->pools.items[index];
        if (!pool->autoscale.is_on)
            continue;

        if (doc_get(keys->autoscale, "idle") && !written_for(keys, pool->name, "autoscale.idle"))
            pool->autoscale.idle = usual.idle;
        if (doc_get(keys->autoscale, "boot") && !written_for(keys, pool->name, "autoscale.boot")) {
            pool->autoscale.boot = usual.boot;
            pool->autoscale.boot_draws = usual.boot_draws;
        }
    }
    return true;
}

static bool read_map(struct cluster *cluster, const struct scaling_keys *keys, struct error *error)
{
    static const char *const KEYS[] = {"max", "boot", "idle"};
    static const struct keyword NO_LIMIT[] = {{"none", .number = 0}, {0}};
    static const struct value_type MAX = {"max", .example = "20", .quantity = QUANTITY_COUNT,
                                          .positive = true, .keywords = NO_LIMIT};
    const struct doc *map = keys->autoscale;
    if (!doc_expect(map, DOC_MAP, "autoscale", "{max: 20, boot: 3m, idle: 5m}, or `none`", error))
        return false;
    if (doc_get(map, "min"))
        return fail_at(error, doc_get(map, "min")->origin,
                       "`min` belongs to a pool, as in cluster.POOL.autoscale.min");
    if (!doc_check_keys(map, NAMES(KEYS), "key of `autoscale`", error))
        return false;

    int64_t most_nodes = cluster->max_scaled_nodes;
    if (!value_read_key(&MAX, map, &most_nodes, error))
        return false;
    cluster->max_scaled_nodes = (uint32_t)min_i64(most_nodes, CLUSTER_MAX_NODES);

    if (keys->cluster && !cluster_scales(cluster))
        warn(keys->warnings,
             "%s: `autoscale` changes nothing, because no pool scales; give a pool its range, as "
             "in --set cluster.%.80s.autoscale.max=20",
             map->origin.source, cluster->pools.items[0].name);
    return read_times(cluster, keys, error);
}

static bool check_limit(const struct cluster *cluster, const struct scaling_keys *keys,
                        struct error *error)
{
    int64_t least = count_scaled_nodes(cluster).min;
    if (cluster->max_scaled_nodes == 0 || least <= cluster->max_scaled_nodes)
        return true;

    const struct doc *max = doc_get(keys->autoscale, "max");
    return fail_at(error, max ? max->origin : keys->cluster->origin,
                   "the pools that scale may have %u nodes together, but their minimums add up to "
                   "%lld; lower those, or add --set autoscale.max=%lld",
                   cluster->max_scaled_nodes, (long long)least, (long long)least);
}

// Only a cluster file can have made such a pool scale, as by Slurm's power saving.
static void fix_bought_pools(struct cluster *cluster, struct warnings *warnings)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *pool = &cluster->pools.items[index];
        if (!pool->autoscale.is_on || pool->purchase_price == 0)
            continue;

        pool_fix_size(pool);
        warn(warnings,
             "the pool %.80s has a purchase_price, which is due whether its nodes are up or not, "
             "so they are taken to be always up",
             pool->name);
    }
}

static void warn_of_unlimited_pools(const struct cluster_config *config,
                                    const struct scaling_keys *keys)
{
    for (size_t index = 0; index < config->scaling.unlimited_pool_count; index++) {
        const char *name = config->scaling.unlimited_pools[index];
        if (written_for(keys, name, "autoscale.max") || written_for(keys, name, "nodes"))
            continue;

        warn(keys->warnings,
             "the cluster file sets no limit on %.80s, so it is assumed to have at most %s; to "
             "change that, add --set cluster.%.80s.autoscale.max=N",
             name, human_count((double)pool_count_nodes(&config->cluster, name), "node").text,
             name);
    }
}

static void warn_of_pool(const struct cluster *cluster, const struct pool *pool,
                         const struct scaling_keys *keys)
{
    if (pool->spot.notice > 0 && pool->spot.mean_lifetime == 0)
        warn(keys->warnings,
             "the nodes of %.80s are spot instances, but no file says how long they last, so none "
             "is taken away; add, say, --set cluster.%.80s.spot.mean_lifetime=12h",
             pool->name, pool->name);

    if (pool->spot.mean_lifetime > 0 && pool->spot.mean_lifetime < pool->autoscale.boot)
        warn(keys->warnings,
             "the spot nodes of %.80s last %s on average, which is less than they take to boot; a "
             "`mean_lifetime` without a unit is in seconds",
             pool->name, human_duration(in_seconds(pool->spot.mean_lifetime)).text);

    bool is_capped = cluster->max_scaled_nodes > 0 && pool->nodes > cluster->max_scaled_nodes;
    if (can_grow(pool) && is_capped && !doc_get(keys->autoscale, "max"))
        warn(keys->warnings,
             "%.80s cannot reach its `max`, because the cluster file's max_workers allows %u nodes "
             "in all pools that scale; to lift that, add --set autoscale.max=none",
             pool->name, cluster->max_scaled_nodes);
}

// Slurm's pools differ in that time, as each is cut to its ResumeTimeout.
static void warn_of_assumed_boots(const struct cluster *cluster, const struct scaling_keys *keys)
{
    if (doc_get(keys->autoscale, "boot"))
        return;

    int64_t shortest = NEVER;
    int64_t longest = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->autoscale.is_on && !written_for(keys, pool->name, "autoscale.boot")) {
            shortest = min_i64(shortest, pool->autoscale.boot);
            longest = max_i64(longest, pool->autoscale.boot);
        }
    }
    if (shortest == NEVER)
        return;

    struct phrase time = human_duration(in_seconds(longest));
    if (shortest < longest)
        time = phrase_of("%.20s to %.20s", human_duration(in_seconds(shortest)).text, time.text);
    warn(keys->warnings,
         "where no `boot` is given, a new node is assumed to take %s until it can run jobs; "
         "measure yours, and add, say, --set autoscale.boot=5m",
         time.text);
}

// Has the cluster start with the named nodes, as far as they are in pools that scale.
static void start_with(struct cluster *cluster, const char *const *names, size_t count,
                       struct arena *arena)
{
    if (count == 0 || !cluster_scales(cluster))
        return;

    struct intern wanted = {0};
    for (size_t index = 0; index < count; index++)
        intern_add_text(&wanted, names[index]);

    ARRAY(uint32_t) nodes = {0};
    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        const char *name = cluster->nodes.items[node].name;
        bool scales = cluster_pool_of(cluster, node)->autoscale.is_on;
        if (scales && intern_find(&wanted, name, strlen(name)) != NO_INDEX)
            array_push(&nodes, node);
    }

    cluster->initial_nodes = arena_copy(arena, nodes.items, nodes.count * sizeof *nodes.items);
    cluster->initial_node_count = nodes.count;
    array_free(&nodes);
    intern_free(&wanted);
}

bool cluster_scaling_read(struct cluster_config *config, const struct scaling_keys *keys,
                          struct error *error)
{
    struct cluster *cluster = &config->cluster;
    fix_bought_pools(cluster, keys->warnings);

    bool ok = true;
    if (doc_is_none(keys->autoscale))
        ok = fix_all_sizes(cluster, keys, error);
    else if (keys->autoscale)
        ok = read_map(cluster, keys, error);
    if (!ok || !check_limit(cluster, keys, error))
        return false;

    if (!cluster_scales(cluster))
        cluster->max_scaled_nodes = 0;
    if (keys->powered_node_count > 0)
        start_with(cluster, keys->powered_nodes, keys->powered_node_count, keys->arena);
    else
        start_with(cluster, config->scaling.initial_nodes, config->scaling.initial_node_count,
                   keys->arena);

    warn_of_unlimited_pools(config, keys);
    warn_of_assumed_boots(cluster, keys);
    for (size_t index = 0; index < cluster->pools.count; index++)
        warn_of_pool(cluster, &cluster->pools.items[index], keys);
    return true;
}
