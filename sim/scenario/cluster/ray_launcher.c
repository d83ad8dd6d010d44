// A cluster from a file of Ray's cluster launcher. The head comes first, as it is the caller's
// node.
#include <fnmatch.h>
#include <string.h>

#include "base/io/doc_read.h"
#include "sim/scenario/cluster/ray_files.h"
#include "workloads/model/value.h"

bool launcher_recognise(const struct text *text)
{
    return ray_has_key(text, "available_node_types") ||
           (ray_has_key(text, "provider") &&
            (ray_has_key(text, "cluster_name") || ray_has_key(text, "head_ip")));
}

// Ray adds the GPUs that it finds to those `resources` that name none. So they are unknown, unless
// the machine is of a cloud's family that has none.
static bool may_have_gpus(const struct doc *machine)
{
    static const struct {
        const char *key, *with_gpus;
    } CLOUDS[] = {{"InstanceType", "@([gp][0-9r]*|ecs.*[gv]n[0-9]*)"},
                  {"machineType", "?(*/)[ag][0-9]*"},
                  {"azure_arm_parameters vmSize", "Standard_N*"}};
    if (!machine)
        return false;
    if (ray_doc_at(machine, "guestAccelerators 0"))
        return true;
    for (size_t cloud = 0; cloud < LENGTH(CLOUDS); cloud++) {
        const char *type = ray_text_at(machine, CLOUDS[cloud].key);
        if (*type)
            return fnmatch(CLOUDS[cloud].with_gpus, type, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    }
    return true;
}

struct node_type {
    const struct doc_item *item;
    bool is_head;
    int64_t fewest, most, workers; // the head itself is no worker
};

// `types` gets the head's first.
static bool read_node_types(const struct doc *map, const char *head, struct node_type *types,
                            struct error *error)
{
    size_t next = 0;
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++) {
        struct node_type type = {item, .is_head = strcmp(item->key, head) == 0};
        type.most = type.is_head ? 0 : COUNT_MAX;
        if (!ray_read_quantity(doc_get(item->value, "min_workers"), 1, COUNT_MAX, &type.fewest,
                               error) ||
            !ray_read_quantity(doc_get(item->value, "max_workers"), 1, COUNT_MAX, &type.most,
                               error))
            return false;
        type.workers = type.fewest;
        size_t place = next++;
        for (; type.is_head && place > 0; place--)
            types[place] = types[place - 1];
        types[place] = type;
    }
    return true;
}

// Grows the types evenly, up to their own limits and the cluster's. Returns whether that is the
// only way for the cluster to be at its largest.
static bool count_workers(struct node_type *types, size_t count, int64_t ceiling)
{
    int64_t spare = ceiling;
    int64_t wanted = 0;
    int64_t growing = 0;
    for (const struct node_type *type = types; type < types + count; type++) {
        spare -= type->fewest;
        wanted += max_i64(type->most - type->fewest, 0);
        growing += type->most > type->fewest;
    }
    if (spare <= 0 || growing == 0)
        return true;
    bool has_enough = wanted <= spare;
    int64_t each = has_enough ? spare : max_i64(spare / growing, 1);
    for (struct node_type *type = types; type < types + count; type++)
        type->workers = max_i64(min_i64(type->fewest + each, type->most), type->fewest);
    return has_enough || growing == 1;
}

static bool add_node_type(const struct cluster_source *source, struct node_type type,
                          bool is_settled, struct error *error)
{
    struct cluster_config *cluster_config = source->cluster_config;
    const struct doc *map = type.item->value;
    const struct doc *labels = doc_get(map, "labels");
    struct pool pool = ray_blank_pool(source, type.item->key);
    pool.gpus = may_have_gpus(doc_get(map, "node_config")) ? GPUS_UNKNOWN : 0;
    if (type.workers > type.fewest && is_settled)
        warn(source->warnings,
             "%s: autoscaling is not modelled; each node type has its most nodes from the start",
             source->path);
    else if (type.workers > type.fewest)
        cluster_config->uncounted[cluster_config->uncounted_count++] = pool.name;
    return ray_read_resources(doc_get(map, "resources"), &pool, source->arena, error) &&
           (!labels || labels_read(labels, source->arena, &pool.labels, error)) &&
           pools_add(&cluster_config->cluster, pool, type.workers + type.is_head, type.item->origin,
                     source->arena, error);
}

static bool add_node_types(const struct cluster_source *source, const struct doc *root,
                           struct error *error)
{
    const struct doc *map = doc_get(root, "available_node_types");
    const struct doc *head = doc_get(root, "head_node_type");
    if (map->kind != DOC_MAP || map->count == 0)
        return fail_at(error, ((struct origin){source->path, 1}),
                       "available_node_types must be a map of node types");
    if (head && !doc_get(map, ray_text_at(head, "")))
        return fail_at(error, head->origin, "head_node_type must name one of available_node_types");
    int64_t ceiling = 2; // the launcher's own default
    struct node_type *types = arena_zeroed(source->arena, map->count, sizeof *types);
    if (!ray_read_quantity(doc_get(root, "max_workers"), 1, COUNT_MAX, &ceiling, error) ||
        !read_node_types(map, ray_text_at(head, ""), types, error))
        return false;
    bool is_settled = count_workers(types, map->count, ceiling);
    source->cluster_config->uncounted =
        arena_zeroed(source->arena, map->count, sizeof(const char *));
    for (size_t index = 0; index < map->count; index++)
        if (!add_node_type(source, types[index], is_settled, error))
            return false;
    return true;
}

// Without node types, as for the provider `local`, a file only counts its machines.
static bool add_machines(const struct cluster_source *source, const struct doc *root,
                         struct error *error)
{
    const struct doc *addresses = ray_doc_at(root, "provider worker_ips");
    const struct doc *ceiling = doc_get(root, "max_workers");
    struct origin top = {source->path, 1};
    if (!addresses && !ceiling)
        return fail_at(error, top,
                       "it does not say how many nodes there are; give it available_node_types, "
                       "worker_ips or max_workers");
    int64_t workers = COUNT_MAX;
    if (!ray_read_quantity(ceiling, 1, COUNT_MAX, &workers, error))
        return false;
    if (addresses)
        workers = min_i64(workers, (int64_t)addresses->count);
    struct pool head = ray_blank_pool(source, "head");
    struct pool others = ray_blank_pool(source, "workers");
    head.gpus = others.gpus = GPUS_UNKNOWN;
    struct cluster *cluster = &source->cluster_config->cluster;
    return pools_add(cluster, head, 1, top, source->arena, error) &&
           (workers == 0 || pools_add(cluster, others, workers, top, source->arena, error));
}

bool launcher_read(const struct cluster_source *source, struct error *error)
{
    const struct doc *root = NULL;
    if (!doc_read(source->text->bytes, (struct origin){source->path, 1}, source->arena, &root,
                  error))
        return false;
    return doc_get(root, "available_node_types") ? add_node_types(source, root, error)
                                                 : add_machines(source, root, error);
}
