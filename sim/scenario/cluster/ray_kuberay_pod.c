// Works out the resources that Ray would see on one pod of a KubeRay group. There are three
// sources, each of which overrides those before it: the limits of the pod's first container, the
// group's rayStartParams, and the group's own `resources`.
#include <fnmatch.h>
#include <string.h>

#include "base/io/doc_read.h"
#include "base/util/format.h"
#include "sim/scenario/cluster/hardware_names.h"
#include "sim/scenario/cluster/ray_files.h"
#include "workloads/model/value.h"

// JSON in a parameter is a string in the manifest, and is often quoted once more for the shell.
enum { MAX_QUOTING_DEPTH = 2 };

// The accelerators other than GPUs that KubeRay passes on to Ray as custom resources.
static const struct accelerator {
    const char *name; // in Kubernetes
    const char *ray_name;
} ACCELERATORS[] = {
    {"google.com/tpu", .ray_name = "TPU"},
    {"aws.amazon.com/neuroncore", .ray_name = "neuron_cores"},
};

struct pod_reader {
    const struct doc *group;
    const struct doc *container; // the one that runs Ray; or NULL
    struct pool *pool;
    const struct doc *custom_resources; // a map with Ray's names; or NULL
    struct arena *arena;
};

// Tests the name of a Kubernetes resource.
typedef bool resource_test(const char *name);

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// Whether KubeRay takes this resource for GPUs.
static bool is_gpu(const char *name)
{
    return matches("*gpu", name) || matches("nvidia.com/mig-*g.*gb", name) ||
           matches("deviceclass.resource.kubernetes.io/gpu.*", name);
}

static bool is_accelerator(const char *name)
{
    return names_find(NAMES(ACCELERATORS), name) != NO_INDEX;
}

static bool is_zero(const struct doc *doc)
{
    return doc->kind == DOC_TEXT && strcmp(doc->text, "0") == 0;
}

// Of several resources that pass the test, KubeRay takes only the first by name that is not 0.
static const struct doc_item *first_resource(const struct doc *map, resource_test *test)
{
    const struct doc_item *first = NULL;
    for (size_t index = 0; index < doc_count(map, DOC_MAP); index++) {
        const struct doc_item *item = &map->items[index];
        if (!test(item->key) || is_zero(item->value))
            continue;
        if (!first || strcmp(item->key, first->key) < 0)
            first = item;
    }
    return first;
}

// In Kubernetes a request for devices always equals the limit, so either tells their number.
static const struct doc_item *find_device(const struct doc *container, resource_test *test)
{
    const struct doc_item *limit = first_resource(doc_at(container, "resources.limits"), test);
    if (limit)
        return limit;
    return first_resource(doc_at(container, "resources.requests"), test);
}

static bool environment_exposes_gpus(const struct doc *container)
{
    const struct doc *variables = doc_get(container, "env");
    if (!variables)
        return false;

    for (size_t index = 0; index < variables->count; index++) {
        const struct doc *variable = variables->items[index].value;
        if (strcmp(doc_text_at(variable, "name"), "NVIDIA_VISIBLE_DEVICES") != 0)
            continue;

        const char *devices = doc_text_at(variable, "value");
        return *devices && strcmp(devices, "void") != 0 && strcmp(devices, "none") != 0;
    }
    return false;
}

// Whether the pod gets GPUs in a way that does not tell KubeRay their number. Ray then counts the
// devices that it sees, which the manifest cannot tell us.
static bool has_uncounted_gpus(const struct pod_reader *reader)
{
    if (find_device(reader->container, hardware_resource_may_be_gpu))
        return true;
    if (environment_exposes_gpus(reader->container))
        return true;
    if (doc_at(reader->container, "resources.claims.0"))
        return true;

    const struct doc *annotations = doc_at(reader->group, "template.metadata.annotations");
    return doc_get(annotations, "gpu-fraction") || doc_get(annotations, "gpu-memory");
}

// KubeRay gives Ray whole CPUs, and rounds up. `doc` may be NULL.
static bool read_whole_cpus(const struct doc *doc, struct pool *pool, struct error *error)
{
    if (!doc)
        return true;
    if (!kube_read_amount(doc, &pool->cpus, error))
        return false;

    pool->cpus = (pool->cpus + WHOLE - 1) / WHOLE * WHOLE;
    return true;
}

static bool read_container(struct pod_reader *reader, struct error *error)
{
    const struct doc *container = reader->container;
    struct pool *pool = reader->pool;

    const struct doc *cpus = doc_at(container, "resources.limits.cpu");
    if (!cpus || is_zero(cpus))
        cpus = doc_at(container, "resources.requests.cpu");
    if (!read_whole_cpus(cpus, pool, error))
        return false;

    const struct doc_item *gpus = find_device(container, is_gpu);
    if (gpus && !kube_read_gpus(gpus->value, &pool->gpus, error))
        return false;
    if (!gpus && has_uncounted_gpus(reader))
        pool->gpus = GPUS_UNKNOWN;

    return kube_read_memory(doc_at(container, "resources.limits.memory"), &pool->memory, error);
}

// Replaces a text that holds JSON by the tree in it. Any other tree, or NULL, is left alone.
static bool parse_json_parameter(const struct doc **doc, struct arena *arena, struct error *error)
{
    for (int depth = 0; depth < MAX_QUOTING_DEPTH; depth++) {
        const struct doc *quoted = *doc;
        if (!quoted || quoted->kind != DOC_TEXT)
            break;
        if (!doc_read(quoted->text, quoted->origin, arena, doc, error))
            return false;
    }
    return true;
}

static bool read_start_parameters(struct pod_reader *reader, struct error *error)
{
    const struct doc *parameters = doc_get(reader->group, "rayStartParams");
    struct pool *pool = reader->pool;
    if (!kube_read_amount(doc_get(parameters, "num-cpus"), &pool->cpus, error))
        return false;
    if (!kube_read_gpus(doc_get(parameters, "num-gpus"), &pool->gpus, error))
        return false;
    if (!kube_read_memory(doc_get(parameters, "memory"), &pool->memory, error))
        return false;

    const struct doc *custom = doc_get(parameters, "resources");
    if (!parse_json_parameter(&custom, reader->arena, error))
        return false;
    if (custom && !doc_expect(custom, DOC_MAP, "resources", "'{\"disk\": 2}'", error))
        return false;

    reader->custom_resources = custom;
    return true;
}

// Reads one item of a group's `resources`, which have Kubernetes' names, in upper or lower case. A
// custom resource is added to the map `*custom`, with its amount as a plain number.
static bool read_group_resource(struct pod_reader *reader, const struct doc_item *item,
                                const struct doc **custom, struct error *error)
{
    if (strcasecmp(item->key, "cpu") == 0)
        return read_whole_cpus(item->value, reader->pool, error);
    if (strcasecmp(item->key, "memory") == 0)
        return kube_read_memory(item->value, &reader->pool->memory, error);
    if (is_gpu(item->key))
        return kube_read_gpus(item->value, &reader->pool->gpus, error);

    int64_t amount = 0;
    if (!kube_read_amount(item->value, &amount, error))
        return false;

    struct arena *arena = reader->arena;
    const char *number = arena_text(arena, exact_amount(amount).text);
    *custom = doc_with(arena, *custom, item->key, doc_text(arena, number, item->origin));
    return true;
}

static bool read_group_resources(struct pod_reader *reader, struct error *error)
{
    const struct doc *map = doc_get(reader->group, "resources");
    const struct doc *custom = NULL;
    for (size_t index = 0; index < doc_count(map, DOC_MAP); index++)
        if (!read_group_resource(reader, &map->items[index], &custom, error))
            return false;

    // If there are custom resources here, they replace all those of rayStartParams.
    if (custom)
        reader->custom_resources = custom;
    return true;
}

// The container's accelerator becomes a custom resource, unless the user has named one already.
static void add_accelerator(struct pod_reader *reader)
{
    for (size_t index = 0; index < LENGTH(ACCELERATORS); index++)
        if (doc_get(reader->custom_resources, ACCELERATORS[index].ray_name))
            return;

    const struct doc_item *device = find_device(reader->container, is_accelerator);
    if (!device)
        return;

    uint32_t row = names_find(NAMES(ACCELERATORS), device->key);
    reader->custom_resources = doc_with(reader->arena, reader->custom_resources,
                                        ACCELERATORS[row].ray_name, device->value);
}

// Turns a text such as zone=east,spot=true into a map. It returns NULL if there is no such pair.
static const struct doc *parse_label_list(const struct doc *list, struct arena *arena)
{
    const struct doc *map = NULL;
    char *rest = arena_text(arena, list->text);
    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        if (value)
            map = doc_with(arena, map, name, doc_text(arena, value, list->origin));
    }
    return map;
}

// A group's own labels win over those in rayStartParams, which are JSON or a list of pairs.
static bool read_labels(struct pod_reader *reader, struct error *error)
{
    const struct doc *labels = doc_get(reader->group, "labels");
    if (!labels) {
        labels = doc_at(reader->group, "rayStartParams.labels");
        if (!parse_json_parameter(&labels, reader->arena, error))
            return false;
        if (labels && labels->kind == DOC_TEXT)
            labels = parse_label_list(labels, reader->arena);
    }

    if (!labels)
        return true;
    return labels_read(labels, reader->arena, &reader->pool->labels, error);
}

bool kuberay_read_pod(const struct cluster_source *source, const struct doc *group,
                      struct pool *pool, struct error *error)
{
    struct pod_reader reader = {
        .group = group,
        .container = doc_at(group, "template.spec.containers.0"),
        .pool = pool,
        .arena = source->arena,
    };
    if (!read_container(&reader, error))
        return false;
    if (!read_start_parameters(&reader, error))
        return false;
    if (!read_group_resources(&reader, error))
        return false;
    add_accelerator(&reader);

    bool requests_memory = doc_at(reader.container, "resources.requests.memory") != NULL;
    if (requests_memory && pool->memory == MEMORY_UNLIMITED)
        warn(source->warnings,
             "%s: %.80s has no limit on memory, so Ray takes its machine's; here it never runs "
             "out, unless you set cluster.%.80s.memory",
             source->path, pool->name, pool->name);

    if (!ray_read_resources(reader.custom_resources, pool, source->arena, error))
        return false;
    return read_labels(&reader, error);
}
