// A cluster from a KubeRay manifest, or from a file of Ray's cluster launcher. The head comes
// first, as it is the caller's node.
#include <string.h>

#include "base/decimal.h"
#include "files/doc_read.h"
#include "scenario/pools.h"
#include "scenario/premises.h"
#include "workloads/value.h"

// Whether a key stands in the first part of the text, outside comments.
static bool has_key(const struct text *text, const char *key)
{
    for (const char *line = text->bytes; *line && line < text->bytes + RECOGNISED_WITHIN;
         line = strchr(line, '\n') + 1) {
        line += strspn(line, " \"");
        if (*line == *key && strncmp(line, key, strlen(key)) == 0 &&
            strchr(":\"", line[strlen(key)]))
            return true;
    }
    return false;
}

bool kuberay_recognise(const struct text *text)
{
    return has_key(text, "headGroupSpec");
}

bool launcher_recognise(const struct text *text)
{
    return has_key(text, "available_node_types");
}

// What a path of keys, joined by blanks, leads to.
static const struct doc *doc_at(const struct doc *doc, const char *path, struct arena *arena)
{
    char *rest = arena_text(arena, path);
    for (const char *key; (key = strsep(&rest, " "));)
        doc = doc && doc->kind == DOC_LIST && doc->count > 0 && strcmp(key, "0") == 0
                  ? doc->items->value
                  : doc_get(doc, key);
    return doc;
}

// As Kubernetes writes them: 500m, 200G, 5Gi. The result is in `unit`s, and left alone without
// `doc`.
static bool read_quantity(const struct doc *doc, int64_t unit, int64_t max, int64_t *value,
                          struct error *error)
{
    static const char PREFIXES[] = "kMGTP";
    if (!doc)
        return true;
    const char *text = doc->kind == DOC_TEXT ? doc->text : "";
    struct decimal number = {0};
    bool is_number = is_digit(*text) && decimal_scan(&text, &number);
    const char *prefix = *text ? strchr(PREFIXES, *text == 'K' ? 'k' : *text) : NULL;
    bool is_binary = prefix && text[1] == 'i';
    wide_int scale = unit;
    for (const char *step = PREFIXES; prefix && step <= prefix; step++)
        scale *= is_binary ? 1024 : 1000;
    number.exponent -= *text == 'm' ? 3 : 0;
    text += (prefix || *text == 'm') + is_binary;
    *value = scale > max ? INT64_MAX : decimal_scale(number, (int64_t)scale, ROUND_NEAREST);
    return (is_number && !*text && *value <= max) ||
           fail_at(error, doc->origin,
                   "this is no quantity within range; write one like 4, 500m or 16Gi");
}

// Ray's own map, in which CPU, GPU and memory stand among the custom resources.
static bool read_ray_resources(const struct doc *map, struct pool *pool, struct arena *arena,
                               struct error *error)
{
    int64_t gpus = pool->gpus;
    if (!map || map->kind != DOC_MAP)
        return true;
    if (!read_quantity(doc_get(map, "CPU"), WHOLE, AMOUNT_MAX, &pool->cpus, error) ||
        !read_quantity(doc_get(map, "GPU"), 1, CLUSTER_MAX_GPUS_PER_NODE, &gpus, error) ||
        !read_quantity(doc_get(map, "memory"), 1, MEMORY_MAX, &pool->memory, error))
        return false;
    pool->gpus = (int32_t)gpus;
    static const char *const OWN[] = {"CPU", "GPU", "memory", "object_store_memory"};
    for (size_t index = 0; index < LENGTH(OWN); index++)
        map = doc_with(arena, map, OWN[index], NULL);
    return resources_read(map, arena, &pool->resources, error);
}

// `resources` is JSON in a string, which is often quoted once more.
static bool read_start_parameters(const struct doc *map, struct pool *pool, struct arena *arena,
                                  struct error *error)
{
    const struct doc *customs = doc_get(map, "resources");
    for (int quoting = 0; quoting < 2 && customs && customs->kind == DOC_TEXT; quoting++)
        if (!doc_read(customs->text, customs->origin, arena, &customs, error))
            return false;
    customs = customs && customs->kind == DOC_MAP ? customs : NULL;
    customs = doc_with(arena, doc_with(arena, customs, "CPU", doc_get(map, "num-cpus")), "GPU",
                       doc_get(map, "num-gpus"));
    return read_ray_resources(doc_with(arena, customs, "memory", doc_get(map, "memory")), pool,
                              arena, error);
}

// Such as nvidia.com/gpu, or nvidia.com/mig-1g.10gb. To Ray each is a GPU.
static bool read_devices(const struct survey *survey, const struct doc *map, int64_t *gpus,
                         struct error *error)
{
    int64_t sum = 0;
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++) {
        const char *kind = strrchr(item->key, '/');
        int64_t count = 0;
        if (kind && strcmp(kind, "/gpu") != 0 && strncmp(kind, "/mig-", strlen("/mig-")) != 0)
            warn(survey->warnings, "%s: the resource %.80s is not modelled", survey->path,
                 item->key);
        else if (kind && !read_quantity(item->value, 1, CLUSTER_MAX_GPUS_PER_NODE, &count, error))
            return false;
        sum += count;
    }
    *gpus = sum ? least(sum, CLUSTER_MAX_GPUS_PER_NODE + 1) : *gpus;
    return true;
}

static bool read_container(const struct survey *survey, const struct doc *group, struct pool *pool,
                           struct error *error)
{
    static const char *const SOURCES[] = {"template spec containers 0 resources requests",
                                          "template spec containers 0 resources limits"};
    int64_t gpus = 0;
    for (size_t source = 0; source < LENGTH(SOURCES); source++) {
        const struct doc *map = doc_at(group, SOURCES[source], survey->arena);
        if (!read_quantity(doc_get(map, "cpu"), WHOLE, AMOUNT_MAX, &pool->cpus, error) ||
            !read_quantity(doc_get(map, "memory"), 1, MEMORY_MAX, &pool->memory, error))
            return false;
        if (map && map->kind == DOC_MAP && !read_devices(survey, map, &gpus, error))
            return false;
    }
    pool->gpus = (int32_t)gpus;
    // KubeRay gives Ray whole CPUs.
    pool->cpus =
        pool->cpus == CPUS_UNKNOWN ? CPUS_UNKNOWN : (pool->cpus + WHOLE - 1) / WHOLE * WHOLE;
    if (doc_at(group, "template metadata annotations gpu-fraction", survey->arena))
        warn(survey->warnings, "%s: a part of a GPU given by annotation is not modelled",
             survey->path);
    return read_ray_resources(doc_get(group, "resources"), pool, survey->arena, error);
}

static void warn_of_scaling(const struct survey *survey)
{
    warn(survey->warnings,
         "%s: autoscaling is not modelled; each group has its most nodes from the start",
         survey->path);
}

static bool is_true(const struct doc *doc)
{
    return doc && doc->kind == DOC_TEXT && strcasecmp(doc->text, "true") == 0;
}

static bool count_nodes(const struct survey *survey, const struct doc *group, const char *name,
                        bool scales, int64_t *nodes, struct error *error)
{
    int64_t fewest = 0, ceiling = INT32_MAX, hosts = 1;
    *nodes = doc_get(group, "minReplicas") ? 0 : 1;
    if (!read_quantity(doc_get(group, "minReplicas"), 1, COUNT_MAX, &fewest, error) ||
        !read_quantity(doc_get(group, "replicas"), 1, COUNT_MAX, nodes, error) ||
        !read_quantity(doc_get(group, "maxReplicas"), 1, INT32_MAX, &ceiling, error) ||
        !read_quantity(doc_get(group, "numOfHosts"), 1, COUNT_MAX, &hosts, error))
        return false;
    bool is_bounded = ceiling < INT32_MAX; // KubeRay's default
    *nodes = scales && is_bounded ? ceiling : least(most(*nodes, fewest), ceiling);
    *nodes = is_true(doc_get(group, "suspend")) ? 0 : *nodes * hosts;
    if (scales && is_bounded)
        warn_of_scaling(survey);
    else if (scales)
        warn(survey->warnings,
             "%s: autoscaling is not modelled, and %.80s has no maxReplicas; it "
             "keeps its replicas, unless you set cluster.%.80s.nodes",
             survey->path, name, name);
    return true;
}

static bool add_group(const struct survey *survey, const struct doc *group, const char *name,
                      bool scales, struct error *error)
{
    struct pool pool = {premises_pool_name(survey, name), .cpus = CPUS_UNKNOWN,
                        .memory = MEMORY_UNLIMITED};
    const struct doc *labels = doc_get(group, "labels");
    int64_t nodes;
    if (!count_nodes(survey, group, pool.name, scales, &nodes, error))
        return false;
    if (doc_at(group, "rayStartParams labels", survey->arena))
        warn(survey->warnings,
             "%s: labels in rayStartParams are not read; set cluster.%.80s.labels", survey->path,
             pool.name);
    return read_container(survey, group, &pool, error) &&
           read_start_parameters(doc_get(group, "rayStartParams"), &pool, survey->arena, error) &&
           (!labels || labels_read(labels, survey->arena, &pool.labels, error)) &&
           pools_add(&survey->premises->cluster, pool, nodes, group->origin, survey->arena, error);
}

// The first of the file's documents that has a head group.
static bool find_spec(const struct survey *survey, const struct doc **spec, struct error *error)
{
    static const char *const PLACES[] = {"spec", "spec rayClusterSpec", "spec rayClusterConfig"};
    size_t line = 1;
    for (const char *start = survey->text->bytes, *end; *start; start = end) {
        end = strstr(start + 1, "\n---");
        end = end ? end + 1 : strchr(start, '\0');
        const char *text = arena_copy(survey->arena, start, (size_t)(end - start));
        const struct doc *root = NULL;
        if (strstr(text, "headGroupSpec") &&
            !doc_read(text, (struct origin){survey->path, line}, survey->arena, &root, error))
            return false;
        for (size_t place = 0; place < LENGTH(PLACES); place++) {
            if (!doc_get(*spec = doc_at(root, PLACES[place], survey->arena), "headGroupSpec"))
                continue;
            if (strstr(end, "headGroupSpec"))
                warn(survey->warnings, "%s: only its first Ray cluster is read", survey->path);
            return true;
        }
        for (; (text = strchr(text, '\n')); text++)
            line++;
    }
    return fail_at(error, ((struct origin){survey->path, 1}),
                   "there is no RayCluster, RayJob or RayService with a headGroupSpec");
}

bool kuberay_read(const struct survey *survey, struct error *error)
{
    const struct doc *spec = NULL;
    const struct doc *head =
        find_spec(survey, &spec, error) ? doc_get(spec, "headGroupSpec") : NULL;
    if (!head || !add_group(survey, head, "head", false, error))
        return false;
    const struct doc *groups = doc_get(spec, "workerGroupSpecs");
    bool scales = is_true(doc_get(spec, "enableInTreeAutoscaling"));
    for (size_t index = 0; groups && groups->kind == DOC_LIST && index < groups->count; index++) {
        const struct doc *name = doc_get(groups->items[index].value, "groupName");
        if (!add_group(survey, groups->items[index].value,
                       name && name->kind == DOC_TEXT ? name->text : "workers", scales, error))
            return false;
    }
    return true;
}

// The head's type has the head itself, beside any workers that it names. `spare` is how many more
// workers the cluster may have, beyond each type's least.
static bool add_node_type(const struct survey *survey, const struct doc_item *type, bool is_head,
                          int64_t *spare, struct error *error)
{
    struct pool pool = {premises_pool_name(survey, type->key), .cpus = CPUS_UNKNOWN,
                        .memory = MEMORY_UNLIMITED};
    const struct doc *labels = doc_get(type->value, "labels");
    int64_t fewest = 0;
    int64_t workers = is_head ? 0 : COUNT_MAX;
    if (!read_quantity(doc_get(type->value, "min_workers"), 1, COUNT_MAX, &fewest, error) ||
        !read_quantity(doc_get(type->value, "max_workers"), 1, COUNT_MAX, &workers, error))
        return false;
    if (workers > fewest)
        warn(survey->warnings,
             "%s: autoscaling is not modelled; each node type, in turn, has the "
             "most nodes that max_workers leaves it",
             survey->path);
    workers = fewest + most(least(workers - fewest, *spare), 0);
    *spare -= workers - fewest;
    return read_ray_resources(doc_get(type->value, "resources"), &pool, survey->arena, error) &&
           (!labels || labels_read(labels, survey->arena, &pool.labels, error)) &&
           pools_add(&survey->premises->cluster, pool, workers + is_head, type->origin,
                     survey->arena, error);
}

bool launcher_read(const struct survey *survey, struct error *error)
{
    const struct doc *root = NULL;
    if (!doc_read(survey->text->bytes, (struct origin){survey->path, 1}, survey->arena, &root,
                  error))
        return false;
    const struct doc *types = doc_get(root, "available_node_types");
    const struct doc *head = doc_get(root, "head_node_type");
    if (!types || types->kind != DOC_MAP || types->count == 0)
        return fail_at(error, ((struct origin){survey->path, 1}),
                       "available_node_types must be a map of node types");
    int64_t spare = 2; // the launcher's own default
    if (!read_quantity(doc_get(root, "max_workers"), 1, COUNT_MAX, &spare, error))
        return false;
    for (size_t index = 0; index < types->count; index++) {
        int64_t fewest = 0;
        if (!read_quantity(doc_get(types->items[index].value, "min_workers"), 1, COUNT_MAX, &fewest,
                           error))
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
