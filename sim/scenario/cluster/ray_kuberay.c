// A cluster from a KubeRay manifest. The head comes first, as it is the caller's node.
#include <fnmatch.h>
#include <string.h>

#include "base/io/doc_read.h"
#include "base/util/format.h"
#include "sim/scenario/cluster/model_names.h"
#include "sim/scenario/cluster/ray_files.h"
#include "workloads/model/value.h"

static bool is_helm_values(const struct text *text)
{
    return !launcher_recognise(text) && ray_has_key(text, "head") && ray_has_key(text, "worker") &&
           (ray_has_key(text, "rayStartParams") || ray_has_key(text, "groupName") ||
            ray_has_key(text, "image"));
}

bool kuberay_recognise(const struct text *text)
{
    return ray_has_key(text, "headGroupSpec") || is_helm_values(text);
}

// The names that KubeRay takes for GPUs.
static bool names_gpus(const char *name)
{
    return fnmatch("*gpu", name, FNM_CASEFOLD) == 0 ||
           fnmatch("nvidia.com/mig-*g.*gb", name, FNM_CASEFOLD) == 0 ||
           fnmatch("deviceclass.resource.kubernetes.io/gpu.*", name, FNM_CASEFOLD) == 0;
}

// Ray's name for an accelerator that is no GPU; else NULL.
static const char *accelerator_of(const char *name)
{
    if (strcmp(name, "google.com/tpu") == 0)
        return "TPU";
    return strcmp(name, "aws.amazon.com/neuroncore") == 0 ? "neuron_cores" : NULL;
}

static bool names_accelerator(const char *name)
{
    return accelerator_of(name);
}

// Of several limits of one kind, KubeRay passes on only the first by name that is not 0.
static const struct doc_item *first_limit(const struct doc *limits,
                                          bool (*is_of_kind)(const char *))
{
    const struct doc_item *first = NULL;
    for (size_t index = 0; limits && limits->kind == DOC_MAP && index < limits->count; index++) {
        const struct doc_item *item = &limits->items[index];
        if (is_of_kind(item->key) && strcmp(ray_text_at(item->value, ""), "0") != 0 &&
            (!first || strcmp(item->key, first->key) < 0))
            first = item;
    }
    return first;
}

// In Kubernetes a request for devices always equals the limit, so either tells their number.
static const struct doc_item *first_device(const struct doc *group,
                                           bool (*is_of_kind)(const char *))
{
    const struct doc *resources = ray_doc_at(group, "template spec containers 0 resources");
    const struct doc_item *limit = first_limit(doc_get(resources, "limits"), is_of_kind);
    return limit ? limit : first_limit(doc_get(resources, "requests"), is_of_kind);
}

// A device plugin may call GPUs anything. NVIDIA's also offer network cards.
static bool may_name_gpus(const char *name)
{
    if (strcasestr(name, "gpu") || strstr(name, "/mig-") || names_gpu_model(name))
        return true;
    return fnmatch("@(nvidia|amd).com/!(*@(rdma|roce|sriov|mlnx|hostdev|nic|net)*|ib*)", name,
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool shows_devices(const struct doc *variables)
{
    for (size_t index = 0; variables && index < variables->count; index++) {
        const struct doc *variable = variables->items[index].value;
        const char *value = ray_text_at(variable, "value");
        if (strcmp(ray_text_at(variable, "name"), "NVIDIA_VISIBLE_DEVICES") == 0)
            return *value && strcmp(value, "void") != 0 && strcmp(value, "none") != 0;
    }
    return false;
}

// Whether the pod gets GPUs in a way that does not tell KubeRay their number. Ray then counts the
// devices that it sees.
static bool hides_gpus(const struct doc *group)
{
    return first_device(group, may_name_gpus) ||
           shows_devices(ray_doc_at(group, "template spec containers 0 env")) ||
           ray_doc_at(group, "template spec containers 0 resources claims 0") ||
           ray_doc_at(group, "template metadata annotations gpu-fraction") ||
           ray_doc_at(group, "template metadata annotations gpu-memory");
}

// KubeRay gives Ray whole CPUs.
static bool read_cpus(const struct doc *doc, struct pool *pool, struct error *error)
{
    if (!doc)
        return true;
    if (!ray_read_quantity(doc, WHOLE, AMOUNT_MAX, &pool->cpus, error))
        return false;
    pool->cpus = (pool->cpus + WHOLE - 1) / WHOLE * WHOLE;
    return true;
}

static bool read_gpus(const struct doc *doc, struct pool *pool, struct error *error)
{
    int64_t gpus = pool->gpus;
    bool read = ray_read_quantity(doc, 1, CLUSTER_MAX_GPUS_PER_NODE, &gpus, error);
    pool->gpus = read ? (int32_t)gpus : 0;
    return read;
}

static bool read_container(const struct doc *group, const struct doc *limits, struct pool *pool,
                           struct error *error)
{
    const struct doc *cpus = doc_get(limits, "cpu");
    if (!cpus || strcmp(ray_text_at(cpus, ""), "0") == 0)
        cpus = ray_doc_at(group, "template spec containers 0 resources requests cpu");
    const struct doc_item *gpus = first_device(group, names_gpus);
    if (!gpus && hides_gpus(group))
        pool->gpus = GPUS_UNKNOWN;
    return read_cpus(cpus, pool, error) && (!gpus || read_gpus(gpus->value, pool, error)) &&
           ray_read_quantity(doc_get(limits, "memory"), 1, MEMORY_MAX, &pool->memory, error);
}

// A parameter that is JSON in a string, which is often quoted once more.
static bool read_json_parameter(const struct doc **doc, struct arena *arena, struct error *error)
{
    for (int quoting = 0; quoting < 2 && *doc && (*doc)->kind == DOC_TEXT; quoting++)
        if (!doc_read((*doc)->text, (*doc)->origin, arena, doc, error))
            return false;
    return true;
}

static bool read_start_parameters(const struct doc *parameters, struct pool *pool,
                                  const struct doc **customs, struct arena *arena,
                                  struct error *error)
{
    *customs = doc_get(parameters, "resources");
    return ray_read_quantity(doc_get(parameters, "num-cpus"), WHOLE, AMOUNT_MAX, &pool->cpus,
                             error) &&
           read_gpus(doc_get(parameters, "num-gpus"), pool, error) &&
           ray_read_quantity(doc_get(parameters, "memory"), 1, MEMORY_MAX, &pool->memory, error) &&
           read_json_parameter(customs, arena, error) &&
           (!*customs || doc_expect(*customs, DOC_MAP, "resources", "'{\"disk\": 2}'", error));
}

// A group's own `resources` have Kubernetes' names, in any case. Its custom ones replace those of
// rayStartParams.
static bool read_group_resources(const struct doc *map, struct pool *pool,
                                 const struct doc **customs, struct arena *arena,
                                 struct error *error)
{
    const struct doc *own = NULL;
    bool read = true;
    for (size_t index = 0; read && map && map->kind == DOC_MAP && index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        int64_t amount = 0;
        if (strcasecmp(item->key, "cpu") == 0) {
            read = read_cpus(item->value, pool, error);
        } else if (strcasecmp(item->key, "memory") == 0) {
            read = ray_read_quantity(item->value, 1, MEMORY_MAX, &pool->memory, error);
        } else if (names_gpus(item->key)) {
            read = read_gpus(item->value, pool, error);
        } else if ((read = ray_read_quantity(item->value, WHOLE, AMOUNT_MAX, &amount, error))) {
            const char *plain = arena_text(arena, exact_amount(amount).text);
            own = doc_with(arena, own, item->key, doc_text(arena, plain, item->origin));
        }
    }
    *customs = own ? own : *customs;
    return read;
}

// Each source overrides the one before it.
static bool read_sizes(const struct cluster_source *source, const struct doc *group,
                       struct pool *pool, struct error *error)
{
    struct arena *arena = source->arena;
    const struct doc *limits = ray_doc_at(group, "template spec containers 0 resources limits");
    const struct doc *customs = NULL;
    if (!read_container(group, limits, pool, error) ||
        !read_start_parameters(doc_get(group, "rayStartParams"), pool, &customs, arena, error) ||
        !read_group_resources(doc_get(group, "resources"), pool, &customs, arena, error))
        return false;
    const struct doc_item *accelerator = first_device(group, names_accelerator);
    if (accelerator && !doc_get(customs, "TPU") && !doc_get(customs, "neuron_cores"))
        customs = doc_with(arena, customs, accelerator_of(accelerator->key), accelerator->value);
    if (pool->memory == MEMORY_UNLIMITED &&
        ray_doc_at(group, "template spec containers 0 resources requests memory"))
        warn(
            source->warnings,
            "%s: %.80s has no limit on memory, so Ray takes its machine's; here it never runs out, "
            "unless you set cluster.%.80s.memory",
            source->path, pool->name, pool->name);
    return ray_read_resources(customs, pool, arena, error);
}

// In rayStartParams they are JSON, or like zone=east,spot=true.
static bool read_labels(const struct doc *group, struct pool *pool, struct arena *arena,
                        struct error *error)
{
    const struct doc *labels = doc_get(group, "labels");
    if (labels)
        return labels_read(labels, arena, &pool->labels, error);
    labels = ray_doc_at(group, "rayStartParams labels");
    if (!read_json_parameter(&labels, arena, error))
        return false;
    if (labels && labels->kind == DOC_TEXT) {
        struct origin origin = labels->origin;
        char *rest = arena_text(arena, labels->text);
        labels = NULL;
        for (char *value; (value = strsep(&rest, ","));) {
            const char *name = strsep(&value, "=");
            if (value)
                labels = doc_with(arena, labels, name, doc_text(arena, value, origin));
        }
    }
    return !labels || labels_read(labels, arena, &pool->labels, error);
}

static bool is_true(const struct doc *map, const char *key)
{
    return strcasecmp(ray_text_at(map, key), "true") == 0;
}

static bool count_workers(const struct cluster_source *source, const struct doc *group,
                          const char *name, bool scales, int64_t *nodes, struct error *error)
{
    int64_t replicas = 0, fewest = 0, ceiling = INT32_MAX, hosts = 1; // KubeRay's defaults
    if (!ray_read_quantity(doc_get(group, "minReplicas"), 1, COUNT_MAX, &fewest, error) ||
        !ray_read_quantity(doc_get(group, "replicas"), 1, COUNT_MAX, &replicas, error) ||
        !ray_read_quantity(doc_get(group, "maxReplicas"), 1, INT32_MAX, &ceiling, error) ||
        !ray_read_quantity(doc_get(group, "numOfHosts"), 1, COUNT_MAX, &hosts, error))
        return false;
    bool is_bounded = ceiling < INT32_MAX;
    replicas = scales && is_bounded ? ceiling : min_i64(max_i64(replicas, fewest), ceiling);
    *nodes = is_true(group, "suspend") ? 0 : replicas * hosts;
    if (scales && is_bounded)
        warn(source->warnings,
             "%s: autoscaling is not modelled; each group has its most nodes from the start",
             source->path);
    else if (scales)
        warn(source->warnings,
             "%s: autoscaling is not modelled, and %.80s has no maxReplicas; it "
             "keeps its replicas, unless you set cluster.%.80s.nodes",
             source->path, name, name);
    return true;
}

static bool add_group(const struct cluster_source *source, const struct doc *group,
                      struct pool pool, int64_t nodes, struct error *error)
{
    return read_sizes(source, group, &pool, error) &&
           read_labels(group, &pool, source->arena, error) &&
           pools_add(&source->cluster_config->cluster, pool, nodes, group->origin, source->arena,
                     error);
}

// Looks in a RayCluster, RayJob, RayService or RayCronJob, or in each item of a List.
static bool find_spec_in(const struct doc *object, const struct doc **spec, struct error *error)
{
    static const char *const PLACES[] = {"spec", "spec rayClusterSpec", "spec rayClusterConfig",
                                         "spec jobTemplate rayClusterSpec"};
    for (size_t place = 0; place < LENGTH(PLACES); place++) {
        const struct doc *found = ray_doc_at(object, PLACES[place]);
        if (!doc_get(found, "headGroupSpec"))
            continue;
        if (*spec)
            return fail_at(error, found->origin,
                           "this is a second Ray cluster; keep one in the file, as `kubectl get "
                           "raycluster NAME -o yaml` does");
        *spec = found;
    }
    const struct doc *items = doc_get(object, "items");
    for (size_t index = 0; items && items->kind == DOC_LIST && index < items->count; index++)
        if (!find_spec_in(items->items[index].value, spec, error))
            return false;
    return true;
}

// The file may have several documents.
static bool find_spec(const struct cluster_source *source, const struct doc **spec,
                      struct error *error)
{
    size_t line = 1;
    for (const char *start = source->text->bytes, *end; *start; start = end) {
        end = strstr(start + 1, "\n---");
        end = end ? end + 1 : strchr(start, '\0');
        const char *text = arena_copy(source->arena, start, (size_t)(end - start));
        const struct doc *root = NULL;
        if (strstr(text, "headGroupSpec") &&
            !(doc_read(text, (struct origin){source->path, line}, source->arena, &root, error) &&
              find_spec_in(root, spec, error)))
            return false;
        for (; (text = strchr(text, '\n')); text++)
            line++;
    }
    if (!*spec && is_helm_values(source->text))
        return fail(error,
                    "%s has the values of a Helm chart, which leave out its defaults; name the "
                    "output of `helm template kuberay/ray-cluster -f %s`",
                    source->path, source->path);
    return *spec || fail_at(error, ((struct origin){source->path, 1}),
                            "there is no RayCluster, RayJob, RayCronJob or RayService with a "
                            "headGroupSpec");
}

bool kuberay_read(const struct cluster_source *source, struct error *error)
{
    const struct doc *spec = NULL;
    if (!find_spec(source, &spec, error) || !add_group(source, doc_get(spec, "headGroupSpec"),
                                                       ray_blank_pool(source, "head"), 1, error))
        return false;
    const struct doc *groups = doc_get(spec, "workerGroupSpecs");
    bool scales = is_true(spec, "enableInTreeAutoscaling");
    for (size_t index = 0; groups && groups->kind == DOC_LIST && index < groups->count; index++) {
        const struct doc *group = groups->items[index].value;
        const char *name = ray_text_at(group, "groupName");
        struct pool pool = ray_blank_pool(source, *name ? name : "workers");
        int64_t nodes;
        if (!count_workers(source, group, pool.name, scales, &nodes, error) ||
            !add_group(source, group, pool, nodes, error))
            return false;
    }
    return true;
}
