// Reads a cluster from a file of Ray's cluster launcher (`ray up`). Each node type becomes a pool.
// The head's comes first, because Ray prefers the caller's node, and jobs are submitted there.
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/io/doc_read.h"
#include "sim/scenario/cluster/ray_files.h"
#include "workloads/model/value.h"

// The launcher's own defaults for the whole cluster.
enum { DEFAULT_MAX_WORKERS = 2 };
#define DEFAULT_IDLE_TIMEOUT (5 * MINUTE)

// The head itself is not counted among the workers of its type.
struct node_type {
    const struct doc_item *item;
    bool is_head;
    int64_t min_workers;
    int64_t max_workers;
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

// Returns the notice that a cloud gives before it takes such a machine away, or 0 if the machine is
// no spot instance.
static int64_t spot_notice(const struct doc *node_config)
{
    static const struct {
        const char *path; // in node_config
        const char *value;
        int64_t notice;
    } SPOT_OPTIONS[] = {
        {"InstanceMarketOptions.MarketType", "spot", .notice = 2 * MINUTE}, // AWS
        {"scheduling.provisioningModel", "spot", .notice = 30 * SECOND},    // Google
        {"scheduling.0.provisioningModel", "spot", .notice = 30 * SECOND},
        {"scheduling.preemptible", "true", .notice = 30 * SECOND},
        {"scheduling.0.preemptible", "true", .notice = 30 * SECOND},
        {"azure_arm_parameters.priority", "spot", .notice = 30 * SECOND},
    };
    for (size_t index = 0; index < LENGTH(SPOT_OPTIONS); index++) {
        const char *written = doc_text_at(node_config, SPOT_OPTIONS[index].path);
        if (strcasecmp(written, SPOT_OPTIONS[index].value) == 0)
            return SPOT_OPTIONS[index].notice;
    }
    return 0;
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

    const struct doc *max = doc_get(item->value, "max_workers");
    if (max && type->min_workers > type->max_workers)
        return fail_at(error, max->origin,
                       "the node type %.80s has a `min_workers` of %lld, which is above its "
                       "`max_workers` of %lld; lower the one or raise the other",
                       item->key, (long long)type->min_workers, (long long)type->max_workers);
    type->max_workers = max_i64(type->max_workers, type->min_workers);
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

static int64_t sum_of_minimums(const struct node_type *types, size_t count)
{
    int64_t workers = 0;
    for (size_t index = 0; index < count; index++)
        workers += types[index].min_workers;
    return workers;
}

// Cuts each type's maximum to what the cluster's leaves it. Returns the most nodes that the types
// which scale may have together, or 0 if there are enough for each to have its own maximum.
static uint32_t share_max_workers(struct node_type *types, size_t count, int64_t max_workers)
{
    int64_t spare = max_i64(max_workers - sum_of_minimums(types, count), 0);
    int64_t wanted = 0;
    int64_t most_nodes = spare;
    for (size_t index = 0; index < count; index++) {
        struct node_type *type = &types[index];
        type->max_workers = min_i64(type->max_workers, type->min_workers + spare);
        if (type->max_workers == type->min_workers)
            continue;

        wanted += type->max_workers - type->min_workers;
        most_nodes += type->min_workers + (type->is_head ? 1 : 0);
    }
    return wanted > spare ? (uint32_t)min_i64(most_nodes, CLUSTER_MAX_NODES) : 0;
}

static bool add_node_type(const struct cluster_source *source, const struct node_type *type,
                          int64_t idle_timeout, struct error *error)
{
    const struct doc *map = type->item->value;
    struct pool pool = ray_new_pool(source, type->item->key);
    if (may_have_gpus(doc_get(map, "node_config")))
        pool.gpus = GPUS_UNKNOWN;
    if (!ray_read_resources(doc_get(map, "resources"), &pool, source->arena, error))
        return false;
    const struct doc *labels = doc_get(map, "labels");
    if (labels && !labels_read(labels, source->arena, &pool.labels, error))
        return false;
    if (!ray_read_timeout(map, "idle_timeout_s", SECOND, &idle_timeout, error))
        return false;

    // How often they are taken away is left for the scenario to say.
    if (type->max_workers > 0)
        pool.spot.notice = spot_notice(doc_get(map, "node_config"));

    int64_t heads = type->is_head ? 1 : 0;
    int64_t nodes = heads + type->max_workers;
    ray_set_range(source, &pool, heads + type->min_workers, nodes, idle_timeout);
    return pools_add(&source->config->cluster, pool, nodes, type->item->origin, source->arena,
                     error);
}

static bool read_max_workers(const struct doc *root, int64_t min_workers, int64_t *max_workers,
                             struct error *error)
{
    const struct doc *written = doc_get(root, "max_workers");
    *max_workers = DEFAULT_MAX_WORKERS;
    if (!kube_read_count(written, COUNT_MAX, max_workers, error))
        return false;
    if (written && *max_workers < min_workers)
        return fail_at(error, written->origin,
                       "`max_workers` is %lld, but the `min_workers` add up to %lld; lower those "
                       "or raise this",
                       (long long)*max_workers, (long long)min_workers);
    return true;
}

static bool add_node_types(const struct cluster_source *source, const struct doc *root,
                           int64_t idle_timeout, struct error *error)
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

    struct node_type *types = arena_zeroed(source->arena, count, sizeof *types);
    if (!read_node_types(map, head_name, types, error))
        return false;
    int64_t max_workers;
    if (!read_max_workers(root, sum_of_minimums(types, count), &max_workers, error))
        return false;
    source->config->cluster.max_scaled_nodes = share_max_workers(types, count, max_workers);

    for (size_t index = 0; index < count; index++)
        if (!add_node_type(source, &types[index], idle_timeout, error))
            return false;
    return true;
}

static bool add_unknown_machines(const struct cluster_source *source, struct pool pool,
                                 int64_t nodes, struct error *error)
{
    pool.gpus = GPUS_UNKNOWN;
    struct origin origin = cluster_source_first_line(source);
    return pools_add(&source->config->cluster, pool, nodes, origin, source->arena, error);
}

// A file without node types, as for the provider `local`, says only how many machines there are.
static bool add_untyped_nodes(const struct cluster_source *source, const struct doc *root,
                              int64_t idle_timeout, struct error *error)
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

    // Machines that have addresses are there, and paid for, whether or not Ray runs on them.
    int64_t min_workers = addresses ? workers : 0;
    if (!addresses &&
        !kube_read_count(doc_get(root, "min_workers"), COUNT_MAX, &min_workers, error))
        return false;

    if (!add_unknown_machines(source, ray_new_pool(source, "head"), 1, error))
        return false;
    if (workers == 0)
        return true;

    struct pool pool = ray_new_pool(source, "workers");
    ray_set_range(source, &pool, min_workers, workers, idle_timeout);
    return add_unknown_machines(source, pool, workers, error);
}

// The result is in millionths. Ray launches one node in a round even at a speed of 0.
static bool read_upscaling_speed(const struct doc *root, int64_t *millionths, struct error *error)
{
    const struct doc *value = doc_get(root, "upscaling_speed");
    double speed = 1;
    if (value && !number_read(value, "upscaling_speed", false, &speed, error))
        return false;

    double most = (double)quantity_max(QUANTITY_FACTOR);
    *millionths = max_i64(llround(fmin(speed * MILLION, most)), 1);
    return true;
}

static bool read_launcher(const struct cluster_source *source, struct error *error)
{
    const struct doc *root = NULL;
    struct origin origin = cluster_source_first_line(source);
    if (!doc_read(source->text->bytes, origin, source->arena, &root, error))
        return false;

    int64_t idle_timeout = DEFAULT_IDLE_TIMEOUT;
    if (!ray_read_timeout(root, "idle_timeout_minutes", MINUTE, &idle_timeout, error))
        return false;
    if (!read_upscaling_speed(root, &source->config->scaling.upscaling_speed, error))
        return false;

    if (doc_get(root, "available_node_types"))
        return add_node_types(source, root, idle_timeout, error);
    return add_untyped_nodes(source, root, idle_timeout, error);
}

const struct cluster_format RAY_LAUNCHER_FORMAT = {
    .description = "a Ray launcher file",
    .is_yaml = true,
    .recognise = recognise_launcher,
    .read = read_launcher,
};
