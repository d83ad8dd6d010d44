#include "sim/scenario/cluster/pools.h"

#include "base/util/intern.h"
#include "sim/scenario/cluster/cluster_size.h"
#include "sim/scenario/cluster/downtime.h"
#include "sim/scenario/cluster/gpu_keys.h"
#include "sim/scenario/cluster/pool_size.h"
#include "workloads/model/value.h"

static const char *const KEYS[] = {
    "nodes",   "cpus",       "memory",  "gpus",   "gpu_model", "price_per_hour", "resources",
    "labels",  "gpu_memory", "sharing", "mig",    "mig_speed", "reserved",       "failures",
    "outages", "threads",    "weight",  "shards", "features",  "partitions"};

static const struct value_type NODES = {"nodes", "16", .quantity = QUANTITY_COUNT};
static const struct value_type CPUS = {"cpus", "64", .quantity = QUANTITY_AMOUNT};
static const struct value_type MEMORY = {"memory", "512GiB", .quantity = QUANTITY_MEMORY};
static const struct value_type GPUS = {"gpus", "8", .quantity = QUANTITY_COUNT};

static bool read_model(struct pool *pool, const struct doc *model, struct error *error)
{
    if (!doc_expect(model, DOC_TEXT, "gpu_model", "a100", error))
        return false;
    pool->gpu_model = model->text;
    return !strchr(model->text, '|') ||
           fail_at(error, model->origin, "a pool has one gpu_model; make a pool for each");
}

static bool read_extras(struct pool *pool, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    const struct doc *model = doc_get(map, "gpu_model");
    const struct doc *price = doc_get(map, "price_per_hour");
    const struct doc *resources = doc_get(map, "resources");
    const struct doc *labels = doc_get(map, "labels");
    return (!model || read_model(pool, model, error)) &&
           (!price || number_read(price, "price_per_hour", false, &pool->price_per_hour, error)) &&
           (!resources || resources_read(resources, arena, &pool->resources, error)) &&
           (!labels || labels_read(labels, arena, &pool->labels, error));
}

// A name, or a list of them.
static bool read_names(const struct doc *map, const char *key, const char **names,
                       struct arena *arena, struct error *error)
{
    const struct doc *doc = doc_get(map, key);
    *names = !doc ? *names : doc->kind == DOC_TEXT ? doc->text : "";
    for (size_t index = 0; doc && index < doc->count; index++) {
        if (!doc_expect(doc->kind == DOC_LIST ? doc->items[index].value : doc, DOC_TEXT, key,
                        "[a, b]", error))
            return false;
        *names =
            arena_format(arena, "%s%s%s", *names, index ? "|" : "", doc->items[index].value->text);
    }
    return true;
}

static bool read_slurm_keys(struct pool *pool, const struct doc *map,
                            const struct slurm_config *slurm_config, struct arena *arena,
                            struct error *error)
{
    static const struct value_type THREADS = {"threads", "2", QUANTITY_COUNT, .positive = true};
    static const struct value_type WEIGHT = {"weight", "10", .quantity = QUANTITY_COUNT};
    static const struct value_type SHARDS = {"shards", "4", .quantity = QUANTITY_COUNT};
    int64_t threads = pool->threads;
    if (!value_read_key(&THREADS, map, &threads, error) ||
        !value_read_key(&WEIGHT, map, &pool->weight, error) ||
        !value_read_key(&SHARDS, map, &pool->shards, error) ||
        !read_names(map, "features", &pool->features, arena, error) ||
        !read_names(map, "partitions", &pool->partitions, arena, error))
        return false;
    pool->threads = (int32_t)threads;
    const struct doc *partitions = doc_get(map, "partitions");
    if (partitions && !slurm_config)
        return fail_at(error, partitions->origin,
                       "only a cluster from a slurm.conf has partitions");
    char *rest = partitions ? arena_text(arena, pool->partitions) : NULL;
    for (const char *name; (name = strsep(&rest, "|"));)
        if (names_choose(NAMES_OF(slurm_config->partitions, slurm_config->partition_count), name,
                         "partition", error) == NO_INDEX)
            return failed_at(error, partitions->origin);
    return true;
}

// What the node's own daemons need is not there for jobs.
static bool set_aside(struct pool *pool, const struct doc *map, struct error *error)
{
    static const char *const OWN_KEYS[] = {"cpus", "memory"};
    int64_t cpus = 0;
    int64_t memory = 0;
    if (!doc_expect(map, DOC_MAP, "reserved", "{cpus: 1, memory: 2GiB}", error) ||
        !doc_check_keys(map, NAMES(OWN_KEYS), "key of `reserved`", error) ||
        !value_read_key(&CPUS, map, &cpus, error) || !value_read_key(&MEMORY, map, &memory, error))
        return false;
    if (cpus > pool->cpus || memory > pool->memory)
        return fail_at(error, map->origin, "`reserved` is more than a node has");
    pool->cpus -= cpus;
    pool->memory -= pool->memory == MEMORY_UNLIMITED ? 0 : memory;
    return true;
}

// With --set, a mistyped pool name makes a new pool that has only that key.
static bool lacks_cpus(const struct cluster *cluster, const struct doc_item *item,
                       struct error *error)
{
    error_write(error, false, "pool '%.80s' needs `cpus`, the CPUs of each node, such as 64",
                item->key);
    if (!item->origin.line && cluster->pools.count > 0) {
        error_append(error, "; or did you mean the pool ");
        struct intern seen = {0};
        ARRAY(const char *) names = {0};
        for (size_t pool = 0; pool < cluster->pools.count; pool++)
            if (intern_name(&seen, cluster->pools.items[pool].name) == names.count)
                array_push(&names, cluster->pools.items[pool].name);
        names_list(NAMES_OF(names.items, names.count), error);
        array_free(&names);
        intern_free(&seen);
        error_append(error, "?");
    }
    return failed_at(error, item->origin);
}

static bool check_form(const struct doc_item *item, struct error *error)
{
    if (item->value->kind == DOC_TEXT && names_find(NAMES(KEYS), item->key) != NO_INDEX)
        return fail_at(error, item->origin,
                       "`%s` belongs to a pool, and a pool needs a name, as in "
                       "cluster: {a100: {nodes: 4, cpus: 64}}",
                       item->key);
    return doc_expect(item->value, DOC_MAP, item->key, "{nodes: 4, cpus: 64, gpus: 8}", error) &&
           doc_check_keys(item->value, NAMES(KEYS), "pool key", error);
}

static bool read_keys(struct pool *pool, int64_t *nodes, const struct doc *map,
                      const struct slurm_config *slurm_config, struct arena *arena,
                      struct error *error)
{
    int64_t gpus = pool->gpus;
    if (!value_read_key(&NODES, map, nodes, error) ||
        !value_read_key(&CPUS, map, &pool->cpus, error) ||
        !value_read_key(&MEMORY, map, &pool->memory, error) ||
        !value_read_key(&GPUS, map, &gpus, error) || !read_extras(pool, map, arena, error) ||
        !read_slurm_keys(pool, map, slurm_config, arena, error))
        return false;
    if (doc_get(map, GPUS.name) || doc_get(map, "gpu_model")) {
        pool->kinds = NULL;
        pool->kind_of = NULL;
        pool->kind_count = 0;
    }
    pool->gpus = (int32_t)min_i64(gpus, CLUSTER_MAX_GPUS_PER_NODE + 1);
    const struct doc *reserved = doc_get(map, "reserved");
    return (!reserved || set_aside(pool, reserved, error)) &&
           (gpus == GPUS_UNKNOWN || gpu_keys_read(pool, map, arena, error)) &&
           downtime_read(pool, *nodes, map, arena, error);
}

bool pools_add(struct cluster *cluster, struct pool pool, int64_t nodes, struct origin origin,
               struct arena *arena, struct error *error)
{
    if (!cluster_size_add(&(struct cluster_size){.nodes = (int64_t)cluster->nodes.count}, nodes,
                          &pool, origin, error))
        return false;
    if (cluster->pools.count == CLUSTER_MAX_POOLS)
        return fail_at(error, origin, "a cluster may have at most 10,000 pools");
    uint32_t number = cluster_add_pool(cluster, pool);
    for (int64_t node = 0; node < nodes; node++)
        cluster_add_node(cluster, number,
                         arena_format(arena, "%s-%lld", pool.name, (long long)node));
    return true;
}

static bool add_pool(struct cluster *cluster, const struct doc_item *item,
                     const struct slurm_config *slurm_config, struct arena *arena,
                     struct error *error)
{
    struct pool pool = {
        .name = item->key, .memory = MEMORY_UNLIMITED, .weight = slurm_config != NULL};
    int64_t nodes = 1;
    if (!doc_get(item->value, "cpus"))
        return lacks_cpus(cluster, item, error);
    return read_keys(&pool, &nodes, item->value, slurm_config, arena, error) &&
           pools_add(cluster, pool, nodes, item->origin, arena, error);
}

// The keys are for each part of the pool, but `nodes` and `outages` count the nodes of all.
static bool change_pool(struct cluster *cluster, const struct doc_item *item,
                        const struct slurm_config *slurm_config, struct arena *arena,
                        struct error *error)
{
    int64_t nodes = pool_size(cluster, item->key);
    for (struct pool *part = cluster->pools.items;
         part < cluster->pools.items + cluster->pools.count; part++)
        if (strcmp(part->name, item->key) == 0 &&
            !read_keys(part, &nodes, item->value, slurm_config, arena, error))
            return false;
    if (!pool_resize(cluster, slurm_config, item->key, nodes, item->origin, arena, error))
        return false;
    downtime_deal_out(cluster, item->key, arena);
    return true;
}

bool pools_read(struct cluster *cluster, const struct doc *map,
                const struct slurm_config *slurm_config, struct arena *arena, struct error *error)
{
    size_t from_file = cluster->pools.count;
    if (!doc_expect(map, DOC_MAP, "cluster", "{a100: {nodes: 4, cpus: 64, gpus: 8}}", error))
        return false;
    if (map->count + from_file == 0)
        return fail_at(error, map->origin,
                       "the cluster has no pools; add one such as a100: {nodes: 4, cpus: 64}");
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++) {
        bool is_new = names_find(NAMES_OF(cluster->pools.items, from_file), item->key) == NO_INDEX;
        if (!check_form(item, error))
            return false;
        if (is_new ? !add_pool(cluster, item, slurm_config, arena, error)
                   : !change_pool(cluster, item, slurm_config, arena, error))
            return false;
    }
    return cluster_size_check(cluster, map->origin, error);
}
