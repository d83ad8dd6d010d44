#include "scenario/pools.h"

#include "base/intern.h"
#include "scenario/cluster_size.h"
#include "scenario/devices.h"
#include "workloads/value.h"

static const char *const KEYS[] = {"nodes",      "cpus",           "memory",    "gpus",
                                   "gpu_model",  "price_per_hour", "resources", "labels",
                                   "gpu_memory", "sharing",        "mig",       "mig_speed"};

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

// With --set, a mistyped pool name makes a new pool that has only that key.
static bool lacks_cpus(const struct doc *pools, const struct doc_item *item, struct error *error)
{
    error_write(error, false, "pool '%.80s' needs `cpus`, the CPUs of each node, such as 64",
                item->key);
    struct names earlier = NAMES_OF(pools->items, (size_t)(item - pools->items));
    if (!item->origin.line && earlier.count > 0) {
        error_append(error, "; or did you mean the pool ");
        names_list(earlier, error);
        error_append(error, "?");
    }
    return failed_at(error, item->origin);
}

static bool check_form(const struct doc *pools, const struct doc_item *item, struct error *error)
{
    if (item->value->kind == DOC_TEXT && names_find(NAMES(KEYS), item->key) != NO_INDEX)
        return fail_at(error, item->origin,
                       "`%s` belongs to a pool, and a pool needs a name, as in "
                       "cluster: {a100: {nodes: 4, cpus: 64}}",
                       item->key);
    return doc_expect(item->value, DOC_MAP, item->key, "{nodes: 4, cpus: 64, gpus: 8}", error) &&
           doc_check_keys(item->value, NAMES(KEYS), "pool key", error) &&
           (doc_get(item->value, "cpus") || lacks_cpus(pools, item, error));
}

static bool read_pool(struct cluster *cluster, const struct doc_item *item,
                      struct cluster_size *size, struct arena *arena, struct error *error)
{
    const struct doc *map = item->value;
    struct pool pool = {.name = item->key, .memory = MEMORY_UNLIMITED};
    int64_t nodes = 1;
    int64_t gpus = 0;
    if (!value_read_key(&NODES, map, &nodes, error) ||
        !value_read_key(&CPUS, map, &pool.cpus, error) ||
        !value_read_key(&MEMORY, map, &pool.memory, error) ||
        !value_read_key(&GPUS, map, &gpus, error) || !read_extras(&pool, map, arena, error))
        return false;
    pool.gpus = (int32_t)least(gpus, CLUSTER_MAX_GPUS_PER_NODE + 1);
    if (!devices_read(&pool, map, arena, error) ||
        !cluster_size_add(size, nodes, &pool, item->origin, error))
        return false;
    array_push(&cluster->pools, pool);
    for (int64_t node = 0; node < nodes; node++)
        cluster_add_node(cluster, (uint32_t)cluster->pools.count - 1,
                         arena_format(arena, "%s-%lld", pool.name, (long long)node));
    return true;
}

static size_t count_resource_names(const struct cluster *cluster)
{
    struct intern names = {0};
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        for (const struct resource *each = cluster->pools.items[pool].resources; each && each->name;
             each++)
            intern_name(&names, each->name);
    size_t count = intern_count(&names);
    intern_free(&names);
    return count;
}

bool pools_read(struct cluster *cluster, const struct doc *map, struct arena *arena,
                struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "cluster", "{a100: {nodes: 4, cpus: 64, gpus: 8}}", error))
        return false;
    if (map->count == 0)
        return fail_at(error, map->origin,
                       "the cluster has no pools; add one such as a100: {nodes: 4, cpus: 64}");
    struct cluster_size size = {0};
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++)
        if (!check_form(map, item, error) || !read_pool(cluster, item, &size, arena, error))
            return false;
    return count_resource_names(cluster) <= CLUSTER_MAX_RESOURCES ||
           fail_at(error, map->origin, "a cluster may have at most %d kinds of custom resource",
                   CLUSTER_MAX_RESOURCES);
}
