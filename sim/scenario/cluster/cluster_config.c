#include "sim/scenario/cluster/cluster_config.h"

#include <string.h>

#include "sim/scenario/cluster/cluster_size.h"
#include "sim/scenario/cluster/pool_size.h"
#include "sim/scenario/cluster/pools.h"
#include "workloads/traces/unsupported.h"

static const struct {
    bool (*recognise)(const struct text *text);
    bool (*read)(const struct cluster_source *source, struct error *error);
} FORMATS[] = {{slurm_conf_recognise, slurm_conf_read},
               {kuberay_recognise, kuberay_read},
               {launcher_recognise, launcher_read},
               {node_list_recognise, node_list_read}};

static size_t format_of(const struct text *text)
{
    size_t format = 0;
    while (format < LENGTH(FORMATS) && !FORMATS[format].recognise(text))
        format++;
    return format;
}

bool cluster_config_recognise(const struct text *text)
{
    return format_of(text) < LENGTH(FORMATS);
}

const struct doc *cluster_config_file(const struct doc *cluster)
{
    const struct doc *file =
        cluster && cluster->kind == DOC_MAP ? doc_get(cluster, "file") : cluster;
    return file && file->kind == DOC_TEXT && *file->text ? file : NULL;
}

const char *cluster_config_pool_name(const struct cluster_source *source, const char *wanted)
{
    const struct cluster *cluster = &source->cluster_config->cluster;
    struct names taken = NAMES_OF(cluster->pools.items, cluster->pools.count);
    char *name = arena_text(source->arena, wanted);
    for (char *dot = name; (dot = strchr(dot, '.'));) // it would part the keys of --set
        *dot = '-';
    if (names_find(taken, name) == NO_INDEX && strcmp(name, "file") != 0)
        return name;
    size_t like = 1;
    for (size_t pool = 0; pool < taken.count; pool++)
        like += strncmp(names_at(taken, pool), name, strlen(name)) == 0;
    return cluster_config_pool_name(source, arena_format(source->arena, "%s-%zu", name, like));
}

static bool read_file(struct cluster_config *cluster_config, const struct doc *file,
                      struct file_cache *file_cache, struct arena *arena, struct error *error)
{
    struct warnings warnings = {0};
    struct cluster_source source = {cluster_config, doc_path(file, arena), NULL, file_cache, arena,
                                    &warnings};
    if (!(source.text = file_cache_text(file_cache, source.path, &file->origin, error)))
        return false;
    if (!unread_check(source.text, error))
        return false;
    size_t format = format_of(source.text);
    cluster_config->digest = text_checksum(source.text);
    if (format < LENGTH(FORMATS)) {
        bool read = FORMATS[format].read(&source, error);
        file_cache_warn(file_cache, &warnings);
        warnings_free(&warnings);
        return read;
    }
    return fail_at(error, ((struct origin){source.path, 1}),
                   "not a cluster in a known format: a slurm.conf with NodeName lines, a KubeRay "
                   "manifest, a Ray launcher "
                   "file, or a node list with the header sn,cpu_milli,memory_mib,gpu,model. Pools "
                   "go in the scenario itself");
}

static bool check_sizes_are_known(const struct cluster *cluster, const struct doc *file,
                                  struct arena *arena, struct error *error)
{
    const char *options = "";
    const char *lacks = "how many GPUs its nodes have";
    for (const struct pool *pool = cluster->pools.items;
         pool < cluster->pools.items + cluster->pools.count; pool++) {
        if (pool->cpus == CPUS_UNKNOWN) {
            lacks = "how many CPUs and GPUs its nodes have";
            options = arena_format(
                arena, "%.1500s --set 'cluster.%.80s={cpus: 4, memory: 16GiB, gpus: 1}'", options,
                pool->name);
        } else if (pool->gpus == GPUS_UNKNOWN) {
            options =
                arena_format(arena, "%.1500s --set cluster.%.80s.gpus=1", options, pool->name);
        }
    }
    return !*options || fail(error, "%s: it does not say %s; give their real sizes in this form:%s",
                             doc_path(file, arena), lacks, options);
}

static bool check_counts_are_given(const struct cluster_config *cluster_config,
                                   const struct doc *doc, struct arena *arena, struct error *error)
{
    const char *options = "";
    for (size_t index = 0; index < cluster_config->uncounted_count; index++) {
        const char *name = cluster_config->uncounted[index];
        if (!doc_get(doc_get(doc, name), "nodes"))
            options = arena_format(arena, "%.1500s --set cluster.%.80s.nodes=%lld", options, name,
                                   (long long)pool_size(&cluster_config->cluster, name));
    }
    return !*options ||
           fail(error,
                "%s: its max_workers is too few for every node type to have its most, and Ray's "
                "autoscaler would share them out by demand; give the nodes of each in this form:%s",
                doc_path(cluster_config_file(doc), arena), options);
}

static void mark_partitions(const struct cluster_config *cluster_config,
                            struct file_cache *file_cache, struct arena *arena)
{
    const struct cluster *cluster = &cluster_config->cluster;
    const struct slurm_config *slurm_config = cluster_config->slurm_config;
    for (struct partition *partition = slurm_config->partitions;
         partition < slurm_config->partitions + slurm_config->partition_count; partition++) {
        uint8_t *pools = arena_zeroed(arena, cluster->pools.count, sizeof *pools);
        for (size_t pool = 0; pool < cluster->pools.count; pool++)
            pools[pool] = cluster->pools.items[pool].partitions
                              ? list_has(cluster->pools.items[pool].partitions, partition->name)
                              : partition == slurm_config->usual;
        partition->attrs.pools = pools;
    }
    struct warnings warnings = {0};
    for (size_t pool = 0; slurm_config->partition_count > 1 && pool < cluster->pools.count; pool++)
        if (!cluster->pools.items[pool].partitions)
            warn(&warnings,
                 "the new pool %.80s joins only the default partition; to name others, "
                 "give it `partitions`",
                 cluster->pools.items[pool].name);
    file_cache_warn(file_cache, &warnings);
    warnings_free(&warnings);
}

static bool is_exclusive(const struct slurm_config *slurm_config, size_t pool)
{
    bool is_in_some = false;
    for (const struct partition *partition = slurm_config->partitions;
         partition < slurm_config->partitions + slurm_config->partition_count; partition++) {
        if (!partition->attrs.pools[pool] || !partition_takes_any_job(partition))
            continue;
        if (!partition->is_exclusive)
            return false;
        is_in_some = true;
    }
    return is_in_some;
}

static bool is_restricted(const struct slurm_config *slurm_config, size_t pool)
{
    bool is_in_some = false;
    for (const struct partition *partition = slurm_config->partitions;
         partition < slurm_config->partitions + slurm_config->partition_count; partition++) {
        if (!partition->attrs.pools[pool])
            continue;
        if (partition_takes_any_job(partition))
            return false;
        is_in_some = true;
    }
    return is_in_some;
}

// For the jobs that name no partition.
static void mark_pools(const struct cluster_config *cluster_config, struct file_cache *file_cache,
                       struct arena *arena)
{
    struct slurm_config *slurm_config = cluster_config->slurm_config;
    size_t count = cluster_config->cluster.pools.count;
    uint8_t *exclusive = arena_zeroed(arena, count, sizeof *exclusive);
    uint8_t *restricted = arena_zeroed(arena, count, sizeof *restricted);
    for (size_t pool = 0; pool < count; pool++) {
        restricted[pool] = is_restricted(slurm_config, pool);
        exclusive[pool] = !restricted[pool] &&
                          (slurm_config->takes_whole_nodes || is_exclusive(slurm_config, pool));
    }
    slurm_config->exclusive_pools = memchr(exclusive, 1, count) ? exclusive : NULL;
    slurm_config->restricted_pools = memchr(restricted, 1, count) ? restricted : NULL;
    struct warnings warnings = {0};
    for (size_t pool = 0; pool < count; pool++)
        if (restricted[pool])
            warn(&warnings,
                 "the pool %.80s has nodes that are only for root or for reservations; a job runs "
                 "there only if it names their partition",
                 cluster_config->cluster.pools.items[pool].name);
    file_cache_warn(file_cache, &warnings);
    warnings_free(&warnings);
}

bool cluster_config_read(struct cluster_config *cluster_config, const struct doc *doc,
                         struct file_cache *file_cache, struct arena *arena, struct error *error)
{
    const struct doc *file = cluster_config_file(doc);
    if (!file)
        return pools_read(&cluster_config->cluster, doc, NULL, arena, error);
    if (!read_file(cluster_config, file, file_cache, arena, error) ||
        (doc != file && !pools_read(&cluster_config->cluster, doc_with(arena, doc, "file", NULL),
                                    cluster_config->slurm_config, arena, error)) ||
        !check_sizes_are_known(&cluster_config->cluster, file, arena, error) ||
        !check_counts_are_given(cluster_config, doc, arena, error))
        return false;
    if (cluster_config->slurm_config) {
        mark_partitions(cluster_config, file_cache, arena);
        mark_pools(cluster_config, file_cache, arena);
    }
    return cluster_size_check(&cluster_config->cluster, (struct origin){doc_path(file, arena), 0},
                              error);
}
