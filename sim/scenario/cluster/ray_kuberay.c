// Reads a cluster from a KubeRay manifest. The head and each worker group become a pool. The head
// comes first, because Ray prefers the caller's node, and jobs are submitted there.
#include <string.h>

#include "base/io/doc_read.h"
#include "sim/scenario/cluster/ray_files.h"
#include "workloads/sbatch/slurm_syntax.h"

// KubeRay's default for maxReplicas.
#define NO_MAX_REPLICAS INT32_MAX

// What stands for that in a group that autoscales, since a pool must have a maximum.
enum { ASSUMED_MAX_REPLICAS = 100 };

// What KubeRay tells Ray's autoscaler, unless autoscalerOptions say otherwise.
#define DEFAULT_IDLE_TIMEOUT MINUTE
#define DEFAULT_UPSCALING_SPEED (1000 * MILLION)

// The values of KubeRay's Helm chart cannot be read. They are recognised only to say what to do.
static bool is_helm_values(const struct text *text)
{
    if (RAY_LAUNCHER_FORMAT.recognise(text))
        return false;
    if (!ray_text_has_key(text, "head") || !ray_text_has_key(text, "worker"))
        return false;
    return ray_text_has_key(text, "rayStartParams") || ray_text_has_key(text, "groupName") ||
           ray_text_has_key(text, "image");
}

static bool recognise_kuberay(const struct text *text)
{
    return ray_text_has_key(text, "headGroupSpec") || is_helm_values(text);
}

// Sets `*spec` if the object, or an item of it, describes a Ray cluster. A second one is an error.
static bool find_spec_in_object(const struct doc *object, const struct doc **spec,
                                struct error *error)
{
    static const char *const SPEC_PATHS[] = {
        "spec",                            // RayCluster
        "spec.rayClusterSpec",             // RayJob
        "spec.rayClusterConfig",           // RayService
        "spec.jobTemplate.rayClusterSpec", // RayCronJob
    };
    for (size_t index = 0; index < LENGTH(SPEC_PATHS); index++) {
        const struct doc *found = doc_at(object, SPEC_PATHS[index]);
        if (!doc_get(found, "headGroupSpec"))
            continue;
        if (*spec)
            return fail_at(error, found->origin,
                           "this is a second Ray cluster; keep one in the file, as `kubectl get "
                           "raycluster NAME -o yaml` does");
        *spec = found;
    }

    const struct doc *list = doc_get(object, "items");
    for (size_t index = 0; index < doc_count(list, DOC_LIST); index++)
        if (!find_spec_in_object(list->items[index].value, spec, error))
            return false;
    return true;
}

// Returns a copy of the YAML document at `*cursor`, and moves that to the next one's `---`.
static const char *next_document(const char **cursor, struct arena *arena)
{
    const char *start = *cursor;
    const char *separator = strstr(start + 1, "\n---");
    if (separator)
        *cursor = separator + 1;
    else
        *cursor = start + strlen(start);
    return arena_copy(arena, start, (size_t)(*cursor - start));
}

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        if (*text == '\n')
            lines++;
    return lines;
}

// Finds the one Ray cluster among the file's documents. Those without one are not even parsed.
static bool find_spec(const struct cluster_source *source, const struct doc **spec,
                      struct error *error)
{
    *spec = NULL;
    struct origin origin = cluster_source_first_line(source);
    const char *cursor = source->text->bytes;
    while (*cursor) {
        const char *document = next_document(&cursor, source->arena);
        if (strstr(document, "headGroupSpec")) {
            const struct doc *object = NULL;
            if (!doc_read(document, origin, source->arena, &object, error))
                return false;
            if (!find_spec_in_object(object, spec, error))
                return false;
        }
        origin.line += count_lines(document);
    }

    if (*spec)
        return true;
    if (is_helm_values(source->text))
        return fail(error,
                    "%s has the values of a Helm chart, which leave out its defaults; name the "
                    "output of `helm template kuberay/ray-cluster -f %s`",
                    source->path, source->path);
    return fail_at(error, cluster_source_first_line(source),
                   "there is no RayCluster, RayJob, RayCronJob or RayService with a headGroupSpec");
}

static bool is_true(const struct doc *map, const char *key)
{
    return strcasecmp(doc_text_at(map, key), "true") == 0;
}

// The size of a worker group, as its manifest gives it.
struct group_size {
    int64_t replicas;
    int64_t min_replicas;
    int64_t max_replicas;
    int64_t hosts_per_replica;
};

static bool read_group_size(const struct doc *group, struct group_size *size, struct error *error)
{
    // These are KubeRay's defaults.
    *size = (struct group_size){.max_replicas = NO_MAX_REPLICAS, .hosts_per_replica = 1};

    if (!kube_read_count(doc_get(group, "minReplicas"), COUNT_MAX, &size->min_replicas, error))
        return false;
    if (!kube_read_count(doc_get(group, "replicas"), COUNT_MAX, &size->replicas, error))
        return false;
    if (!kube_read_count(doc_get(group, "maxReplicas"), NO_MAX_REPLICAS, &size->max_replicas,
                         error))
        return false;
    return kube_read_count(doc_get(group, "numOfHosts"), COUNT_MAX, &size->hosts_per_replica,
                           error);
}

// The number of pods that KubeRay keeps running, until an autoscaler changes `replicas`.
static int64_t present_nodes(struct group_size size)
{
    int64_t replicas = min_i64(max_i64(size.replicas, size.min_replicas), size.max_replicas);
    return replicas * size.hosts_per_replica;
}

static bool add_group(const struct cluster_source *source, const struct doc *group,
                      struct pool pool, int64_t nodes, struct error *error)
{
    if (!kuberay_read_pod(source, group, &pool, error))
        return false;
    return pools_add(&source->config->cluster, pool, nodes, group->origin, source->arena, error);
}

// The autoscaler's settings for all groups.
struct autoscaler_options {
    bool is_on;
    int64_t idle_timeout;
};

// Notes the first so many nodes of the pool that was added last.
static void note_initial_nodes(const struct cluster *cluster, int64_t count, name_array *names)
{
    size_t first = cluster->nodes.count - array_last(&cluster->pools).nodes;
    for (size_t node = first; node < first + (size_t)count; node++)
        array_push(names, cluster->nodes.items[node].name);
}

// Makes the pool one that scales, and sets `*nodes` to its maximum.
static bool read_group_range(const struct cluster_source *source, const struct doc *group,
                             struct group_size size, int64_t idle_timeout, struct pool *pool,
                             int64_t *nodes, struct error *error)
{
    if (!ray_read_timeout(group, "idleTimeoutSeconds", SECOND, &idle_timeout, error))
        return false;
    if (size.min_replicas > size.max_replicas)
        return fail_at(error, doc_get(group, "minReplicas")->origin,
                       "the group %.80s has a `minReplicas` of %lld, which is above its "
                       "`maxReplicas` of %lld; lower the one or raise the other",
                       pool->name, (long long)size.min_replicas, (long long)size.max_replicas);

    if (size.max_replicas == NO_MAX_REPLICAS) {
        struct file_scaling *scaling = &source->config->scaling;
        scaling->unlimited_pools[scaling->unlimited_pool_count] = pool->name;
        scaling->unlimited_pool_count++;
        size.max_replicas =
            max_i64(max_i64(size.replicas, size.min_replicas), ASSUMED_MAX_REPLICAS);
    }

    *nodes = size.max_replicas * size.hosts_per_replica;
    ray_set_range(source, pool, size.min_replicas * size.hosts_per_replica, *nodes, idle_timeout);
    if (pool->autoscale.is_on && size.hosts_per_replica > 1)
        warn(source->warnings,
             "%s: KubeRay adds and removes the %lld hosts of a replica of %.80s together, but here "
             "each comes and goes by itself",
             source->path, (long long)size.hosts_per_replica, pool->name);
    return true;
}

static bool add_worker_group(const struct cluster_source *source, const struct doc *group,
                             struct autoscaler_options options, name_array *initial_nodes,
                             struct error *error)
{
    const char *name = doc_text_at(group, "groupName");
    if (!*name)
        name = "workers";
    struct pool pool = ray_new_pool(source, name);

    struct group_size size;
    if (!read_group_size(group, &size, error))
        return false;
    if (is_true(group, "suspend"))
        return add_group(source, group, pool, 0, error);
    if (!options.is_on)
        return add_group(source, group, pool, present_nodes(size), error);

    int64_t nodes;
    if (!read_group_range(source, group, size, options.idle_timeout, &pool, &nodes, error))
        return false;
    if (!add_group(source, group, pool, nodes, error))
        return false;
    note_initial_nodes(&source->config->cluster, present_nodes(size), initial_nodes);
    return true;
}

static bool read_autoscaler_options(const struct cluster_source *source, const struct doc *spec,
                                    struct autoscaler_options *options, struct error *error)
{
    enum { CONSERVATIVE };
    static const char *const MODES[] = {[CONSERVATIVE] = "Conservative", "Default", "Aggressive"};
    *options = (struct autoscaler_options){
        .is_on = is_true(spec, "enableInTreeAutoscaling"),
        .idle_timeout = DEFAULT_IDLE_TIMEOUT,
    };
    if (!options->is_on)
        return true;

    const struct doc *map = doc_get(spec, "autoscalerOptions");
    const struct doc *written = doc_get(map, "upscalingMode");
    source->config->scaling.upscaling_speed = DEFAULT_UPSCALING_SPEED;
    if (written) {
        uint32_t mode = doc_choose(written, NAMES(MODES), "upscalingMode", error);
        if (mode == NO_INDEX)
            return false;
        if (mode == CONSERVATIVE)
            source->config->scaling.upscaling_speed = MILLION;
    }
    return ray_read_timeout(map, "idleTimeoutSeconds", SECOND, &options->idle_timeout, error);
}

static bool add_worker_groups(const struct cluster_source *source, const struct doc *groups,
                              struct autoscaler_options options, struct error *error)
{
    struct file_scaling *scaling = &source->config->scaling;
    size_t count = doc_count(groups, DOC_LIST);
    scaling->unlimited_pools = arena_zeroed(source->arena, count, sizeof(const char *));

    name_array initial = {0};
    bool ok = true;
    for (size_t index = 0; ok && index < count; index++)
        ok = add_worker_group(source, groups->items[index].value, options, &initial, error);

    scaling->initial_nodes =
        arena_copy(source->arena, initial.items, initial.count * sizeof *initial.items);
    scaling->initial_node_count = initial.count;
    array_free(&initial);
    return ok;
}

static bool read_kuberay(const struct cluster_source *source, struct error *error)
{
    const struct doc *spec;
    if (!find_spec(source, &spec, error))
        return false;

    struct pool head = ray_new_pool(source, "head");
    if (!add_group(source, doc_get(spec, "headGroupSpec"), head, 1, error))
        return false;

    struct autoscaler_options options;
    if (!read_autoscaler_options(source, spec, &options, error))
        return false;
    return add_worker_groups(source, doc_get(spec, "workerGroupSpecs"), options, error);
}

const struct cluster_format KUBERAY_FORMAT = {
    .description = "a KubeRay manifest",
    .is_yaml = true,
    .recognise = recognise_kuberay,
    .read = read_kuberay,
};
