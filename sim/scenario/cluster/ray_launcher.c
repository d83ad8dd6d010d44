// Reads a cluster from a file of Ray's cluster launcher (`ray up`). Each node type becomes a pool.
// The head's comes first, because Ray prefers the caller's node, and jobs are submitted there.
#include <fnmatch.h>
#include <string.h>

#include "base/io/doc_read.h"
#include "sim/scenario/cluster/ray_files.h"
#include "workloads/model/value.h"

// The launcher's own default for the workers of the whole cluster.
enum { DEFAULT_MAX_WORKERS = 2 };

// The head itself is not counted among the workers of its type.
struct node_type {
    const struct doc_item *item;
    bool is_head;
    int64_t min_workers;
    int64_t max_workers;
    int64_t workers; // how many are simulated
};

static bool recognise_launcher(const struct text *text)
{
    if (ray_text_has_key(text, "available_node_types"))
        return true;
    if (!ray_text_has_key(text, "provider"))
        return false;
    return ray_text_has_key(text, "cluster_name") || ray_text_has_key(text, "head_ip");
}

// Where `resources` names no GPUs, Ray adds those that it finds on the machine. So their number is
// unknown, unless the machine is of a cloud's family that has none.
static bool may_have_gpus(const struct doc *node_config)
{
    static const struct {
        const char *path;      // of the machine's type, in node_config
        const char *with_gpus; // a pattern for the types that have GPUs
    } CLOUDS[] = {
        {"InstanceType", .with_gpus = "@([gp][0-9r]*|ecs.*[gv]n[0-9]*)"}, // AWS and Alibaba
        {"machineType", .with_gpus = "?(*/)[ag][0-9]*"},                  // Google
        {"azure_arm_parameters.vmSize", .with_gpus = "Standard_N*"},
    };
    if (!node_config)
        return false;
    if (doc_at(node_config, "guestAccelerators.0"))
        return true;

    for (size_t cloud = 0; cloud < LENGTH(CLOUDS); cloud++) {
        const char *machine_type = doc_text_at(node_config, CLOUDS[cloud].path);
        if (*machine_type)
            return fnmatch(CLOUDS[cloud].with_gpus, machine_type, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    }
    return true;
}

static bool read_node_type(const struct doc_item *item, bool is_head, struct node_type *type,
                           struct error *error)
{
    *type = (struct node_type){.item = item, .is_head = is_head};
    if (!is_head)
        type->max_workers = COUNT_MAX;

    if (!kube_read_count(doc_get(item->value, "min_workers"), COUNT_MAX, &type->min_workers, error))
        return false;
    if (!kube_read_count(doc_get(item->value, "max_workers"), COUNT_MAX, &type->max_workers, error))
        return false;

    type->workers = type->min_workers;
    return true;
}

// Fills `types` in the file's order, but with the head's type first.
static bool read_node_types(const struct doc *map, const char *head_name, struct node_type *types,
                            struct error *error)
{
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        struct node_type type;
        if (!read_node_type(item, strcmp(item->key, head_name) == 0, &type, error))
            return false;

        if (type.is_head) {
            memmove(&types[1], &types[0], index * sizeof *types);
            types[0] = type;
        } else {
            types[index] = type;
        }
    }
    return true;
}

// Grows the types evenly, up to their own limits and the cluster's. Returns false if that is only
// one of several ways for the cluster to be at its largest.
static bool grow_workers(struct node_type *types, size_t count, int64_t max_workers)
{
    int64_t spare = max_workers;
    int64_t wanted = 0;
    int64_t growing_types = 0;
    for (size_t index = 0; index < count; index++) {
        const struct node_type *type = &types[index];
        spare -= type->min_workers;
        if (type->max_workers > type->min_workers) {
            wanted += type->max_workers - type->min_workers;
            growing_types++;
        }
    }
    if (spare <= 0 || growing_types == 0)
        return true;

    bool has_enough = wanted <= spare;
    int64_t growth = spare;
    if (!has_enough)
        growth = max_i64(spare / growing_types, 1);

    for (size_t index = 0; index < count; index++) {
        struct node_type *type = &types[index];
        if (type->max_workers > type->min_workers)
            type->workers = min_i64(type->min_workers + growth, type->max_workers);
    }
    return has_enough || growing_types == 1;
}

// Unless `counts_are_certain`, the user must give the nodes of each type that has grown.
static bool add_node_type(const struct cluster_source *source, const struct node_type *type,
                          bool counts_are_certain, struct error *error)
{
    struct cluster_config *config = source->config;
    const struct doc *map = type->item->value;
    struct pool pool = ray_new_pool(source, type->item->key);

    bool has_grown = type->workers > type->min_workers;
    if (has_grown && counts_are_certain) {
        warn(source->warnings,
             "%s: autoscaling is not modelled; each node type has its most nodes from the start",
             source->path);
    } else if (has_grown) {
        config->uncounted_pools[config->uncounted_pool_count] = pool.name;
        config->uncounted_pool_count++;
    }

    if (may_have_gpus(doc_get(map, "node_config")))
        pool.gpus = GPUS_UNKNOWN;
    if (!ray_read_resources(doc_get(map, "resources"), &pool, source->arena, error))
        return false;
    const struct doc *labels = doc_get(map, "labels");
    if (labels && !labels_read(labels, source->arena, &pool.labels, error))
        return false;

    int64_t nodes = type->workers;
    if (type->is_head)
        nodes++;
    return pools_add(&config->cluster, pool, nodes, type->item->origin, source->arena, error);
}

static bool add_node_types(const struct cluster_source *source, const struct doc *root,
                           struct error *error)
{
    const struct doc *map = doc_get(root, "available_node_types");
    size_t count = doc_count(map, DOC_MAP);
    if (count == 0)
        return fail_at(error, cluster_source_first_line(source),
                       "available_node_types must be a map of node types");

    const struct doc *head = doc_get(root, "head_node_type");
    const char *head_name = doc_text_at(root, "head_node_type");
    if (head && !doc_get(map, head_name))
        return fail_at(error, head->origin, "head_node_type must name one of available_node_types");

    int64_t max_workers = DEFAULT_MAX_WORKERS;
    if (!kube_read_count(doc_get(root, "max_workers"), COUNT_MAX, &max_workers, error))
        return false;
    struct node_type *types = arena_zeroed(source->arena, count, sizeof *types);
    if (!read_node_types(map, head_name, types, error))
        return false;
    bool counts_are_certain = grow_workers(types, count, max_workers);

    source->config->uncounted_pools = arena_zeroed(source->arena, count, sizeof(const char *));
    for (size_t index = 0; index < count; index++)
        if (!add_node_type(source, &types[index], counts_are_certain, error))
            return false;
    return true;
}

static bool add_unknown_machines(const struct cluster_source *source, const char *name,
                                 int64_t nodes, struct error *error)
{
    struct pool pool = ray_new_pool(source, name);
    pool.gpus = GPUS_UNKNOWN;
    struct origin origin = cluster_source_first_line(source);
    return pools_add(&source->config->cluster, pool, nodes, origin, source->arena, error);
}

// A file without node types, as for the provider `local`, says only how many machines there are.
static bool add_untyped_nodes(const struct cluster_source *source, const struct doc *root,
                              struct error *error)
{
    const struct doc *addresses = doc_at(root, "provider.worker_ips");
    const struct doc *max_workers = doc_get(root, "max_workers");
    if (!addresses && !max_workers)
        return fail_at(error, cluster_source_first_line(source),
                       "it does not say how many nodes there are; give it available_node_types, "
                       "worker_ips or max_workers");

    int64_t workers = COUNT_MAX;
    if (!kube_read_count(max_workers, COUNT_MAX, &workers, error))
        return false;
    if (addresses)
        workers = min_i64(workers, (int64_t)addresses->count);

    if (!add_unknown_machines(source, "head", 1, error))
        return false;
    if (workers == 0)
        return true;
    return add_unknown_machines(source, "workers", workers, error);
}

static bool read_launcher(const struct cluster_source *source, struct error *error)
{
    const struct doc *root = NULL;
    struct origin origin = cluster_source_first_line(source);
    if (!doc_read(source->text->bytes, origin, source->arena, &root, error))
        return false;

    if (doc_get(root, "available_node_types"))
        return add_node_types(source, root, error);
    return add_untyped_nodes(source, root, error);
}

const struct cluster_format RAY_LAUNCHER_FORMAT = {
    .description = "a Ray launcher file",
    .is_yaml = true,
    .recognise = recognise_launcher,
    .read = read_launcher,
};
