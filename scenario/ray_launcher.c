// A cluster from a file of Ray's cluster launcher. The head comes first, as it is the caller's
// node.
#include <fnmatch.h>
#include <string.h>

#include "files/doc_read.h"
#include "scenario/ray_files.h"
#include "workloads/value.h"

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

// The head's type has the head itself, beside any workers that it names. `spare` is how many more
// workers the cluster may have, beyond each type's least.
static bool add_node_type(const struct survey *survey, const struct doc_item *type, bool is_head,
                          int64_t *spare, struct error *error)
{
    struct pool pool = ray_blank_pool(survey, type->key);
    pool.gpus = may_have_gpus(doc_get(type->value, "node_config")) ? GPUS_UNKNOWN : 0;
    const struct doc *labels = doc_get(type->value, "labels");
    int64_t fewest = 0;
    int64_t workers = is_head ? 0 : COUNT_MAX;
    if (!ray_read_quantity(doc_get(type->value, "min_workers"), 1, COUNT_MAX, &fewest, error) ||
        !ray_read_quantity(doc_get(type->value, "max_workers"), 1, COUNT_MAX, &workers, error))
        return false;
    if (workers > fewest)
        warn(survey->warnings,
             "%s: autoscaling is not modelled; each node type, in turn, has the "
             "most nodes that max_workers leaves it",
             survey->path);
    workers = fewest + most(least(workers - fewest, *spare), 0);
    *spare -= workers - fewest;
    return ray_read_resources(doc_get(type->value, "resources"), &pool, survey->arena, error) &&
           (!labels || labels_read(labels, survey->arena, &pool.labels, error)) &&
           pools_add(&survey->premises->cluster, pool, workers + is_head, type->origin,
                     survey->arena, error);
}

static bool add_node_types(const struct survey *survey, const struct doc *root, struct error *error)
{
    const struct doc *types = doc_get(root, "available_node_types");
    const struct doc *head = doc_get(root, "head_node_type");
    if (types->kind != DOC_MAP || types->count == 0)
        return fail_at(error, ((struct origin){survey->path, 1}),
                       "available_node_types must be a map of node types");
    if (head && !doc_get(types, ray_text_at(head, "")))
        return fail_at(error, head->origin, "head_node_type must name one of available_node_types");
    int64_t spare = 2; // the launcher's own default
    if (!ray_read_quantity(doc_get(root, "max_workers"), 1, COUNT_MAX, &spare, error))
        return false;
    for (size_t index = 0; index < types->count; index++) {
        int64_t fewest = 0;
        if (!ray_read_quantity(doc_get(types->items[index].value, "min_workers"), 1, COUNT_MAX,
                               &fewest, error))
            return false;
        spare -= fewest;
    }
    for (int round = 0; round < 2; round++) {
        for (const struct doc_item *type = types->items; type < types->items + types->count;
             type++) {
            bool is_head = head && head->kind == DOC_TEXT && strcmp(head->text, type->key) == 0;
            if (is_head == (round == 0) && !add_node_type(survey, type, is_head, &spare, error))
                return false;
        }
    }
    return true;
}

// Without node types, as for the provider `local`, a file only counts its machines.
static bool add_machines(const struct survey *survey, const struct doc *root, struct error *error)
{
    const struct doc *addresses = ray_doc_at(root, "provider worker_ips");
    const struct doc *ceiling = doc_get(root, "max_workers");
    struct origin top = {survey->path, 1};
    if (!addresses && !ceiling)
        return fail_at(error, top,
                       "it does not say how many nodes there are; give it available_node_types, "
                       "worker_ips or max_workers");
    int64_t workers = COUNT_MAX;
    if (!ray_read_quantity(ceiling, 1, COUNT_MAX, &workers, error))
        return false;
    if (addresses)
        workers = least(workers, (int64_t)addresses->count);
    struct pool head = ray_blank_pool(survey, "head");
    struct pool others = ray_blank_pool(survey, "workers");
    head.gpus = others.gpus = GPUS_UNKNOWN;
    struct cluster *cluster = &survey->premises->cluster;
    return pools_add(cluster, head, 1, top, survey->arena, error) &&
           (workers == 0 || pools_add(cluster, others, workers, top, survey->arena, error));
}

bool launcher_read(const struct survey *survey, struct error *error)
{
    const struct doc *root = NULL;
    if (!doc_read(survey->text->bytes, (struct origin){survey->path, 1}, survey->arena, &root,
                  error))
        return false;
    return doc_get(root, "available_node_types") ? add_node_types(survey, root, error)
                                                 : add_machines(survey, root, error);
}
