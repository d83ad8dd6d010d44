#include "sim/scenario/cluster/cluster_config.h"

#include <string.h>

#include "sim/scenario/cluster/cluster_size.h"
#include "sim/scenario/cluster/pool_size.h"
#include "sim/scenario/cluster/pools.h"
#include "workloads/traces/unsupported.h"

static const struct {
    bool (*recognise)(const struct text *text);
    bool (*read)(const struct survey *survey, struct error *error);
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

bool premises_recognise(const struct text *text)
{
    return format_of(text) < LENGTH(FORMATS);
}

const struct doc *premises_file(const struct doc *cluster)
{
    const struct doc *file =
        cluster && cluster->kind == DOC_MAP ? doc_get(cluster, "file") : cluster;
    return file && file->kind == DOC_TEXT && *file->text ? file : NULL;
}

const char *premises_pool_name(const struct survey *survey, const char *wanted)
{
    const struct cluster *cluster = &survey->premises->cluster;
    struct names taken = NAMES_OF(cluster->pools.items, cluster->pools.count);
    char *name = arena_text(survey->arena, wanted);
    for (char *dot = name; (dot = strchr(dot, '.'));) // it would part the keys of --set
        *dot = '-';
    if (names_find(taken, name) == NO_INDEX && strcmp(name, "file") != 0)
        return name;
    size_t like = 1;
    for (size_t pool = 0; pool < taken.count; pool++)
        like += strncmp(names_at(taken, pool), name, strlen(name)) == 0;
    return premises_pool_name(survey, arena_format(survey->arena, "%s-%zu", name, like));
}

static bool read_file(struct premises *premises, const struct doc *file, struct shelf *shelf,
                      struct arena *arena, struct error *error)
{
    struct warnings warnings = {0};
    struct survey survey = {premises, doc_path(file, arena), NULL, shelf, arena, &warnings};
    if (!(survey.text = shelf_text(shelf, survey.path, &file->origin, error)))
        return false;
    if (!unread_check(survey.text, error))
        return false;
    size_t format = format_of(survey.text);
    premises->digest = text_checksum(survey.text);
    if (format < LENGTH(FORMATS)) {
        bool read = FORMATS[format].read(&survey, error);
        shelf_warn(shelf, &warnings);
        warnings_free(&warnings);
        return read;
    }
    return fail_at(error, ((struct origin){survey.path, 1}),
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

static bool check_counts_are_given(const struct premises *premises, const struct doc *doc,
                                   struct arena *arena, struct error *error)
{
    const char *options = "";
    for (size_t index = 0; index < premises->uncounted_count; index++) {
        const char *name = premises->uncounted[index];
        if (!doc_get(doc_get(doc, name), "nodes"))
            options = arena_format(arena, "%.1500s --set cluster.%.80s.nodes=%lld", options, name,
                                   (long long)pool_size(&premises->cluster, name));
    }
    return !*options ||
           fail(error,
                "%s: its max_workers is too few for every node type to have its most, and Ray's "
                "autoscaler would share them out by demand; give the nodes of each in this form:%s",
                doc_path(premises_file(doc), arena), options);
}

static void mark_partitions(const struct premises *premises, struct shelf *shelf,
                            struct arena *arena)
{
    const struct cluster *cluster = &premises->cluster;
    const struct site *site = premises->site;
    for (struct partition *partition = site->partitions;
         partition < site->partitions + site->partition_count; partition++) {
        uint8_t *pools = arena_zeroed(arena, cluster->pools.count, sizeof *pools);
        for (size_t pool = 0; pool < cluster->pools.count; pool++)
            pools[pool] = cluster->pools.items[pool].partitions
                              ? list_has(cluster->pools.items[pool].partitions, partition->name)
                              : partition == site->usual;
        partition->terms.pools = pools;
    }
    struct warnings warnings = {0};
    for (size_t pool = 0; site->partition_count > 1 && pool < cluster->pools.count; pool++)
        if (!cluster->pools.items[pool].partitions)
            warn(&warnings,
                 "the new pool %.80s joins only the default partition; to name others, "
                 "give it `partitions`",
                 cluster->pools.items[pool].name);
    shelf_warn(shelf, &warnings);
    warnings_free(&warnings);
}

static bool is_exclusive(const struct site *site, size_t pool)
{
    bool is_in_some = false;
    for (const struct partition *partition = site->partitions;
         partition < site->partitions + site->partition_count; partition++) {
        if (!partition->terms.pools[pool] || !partition_takes_any_job(partition))
            continue;
        if (!partition->is_exclusive)
            return false;
        is_in_some = true;
    }
    return is_in_some;
}

static bool is_restricted(const struct site *site, size_t pool)
{
    bool is_in_some = false;
    for (const struct partition *partition = site->partitions;
         partition < site->partitions + site->partition_count; partition++) {
        if (!partition->terms.pools[pool])
            continue;
        if (partition_takes_any_job(partition))
            return false;
        is_in_some = true;
    }
    return is_in_some;
}

// For the jobs that name no partition.
static void mark_pools(const struct premises *premises, struct shelf *shelf, struct arena *arena)
{
    struct site *site = premises->site;
    size_t count = premises->cluster.pools.count;
    uint8_t *exclusive = arena_zeroed(arena, count, sizeof *exclusive);
    uint8_t *restricted = arena_zeroed(arena, count, sizeof *restricted);
    for (size_t pool = 0; pool < count; pool++) {
        restricted[pool] = is_restricted(site, pool);
        exclusive[pool] =
            !restricted[pool] && (site->takes_whole_nodes || is_exclusive(site, pool));
    }
    site->exclusive_pools = memchr(exclusive, 1, count) ? exclusive : NULL;
    site->restricted_pools = memchr(restricted, 1, count) ? restricted : NULL;
    struct warnings warnings = {0};
    for (size_t pool = 0; pool < count; pool++)
        if (restricted[pool])
            warn(&warnings,
                 "the pool %.80s has nodes that are only for root or for reservations; a job runs "
                 "there only if it names their partition",
                 premises->cluster.pools.items[pool].name);
    shelf_warn(shelf, &warnings);
    warnings_free(&warnings);
}

bool premises_read(struct premises *premises, const struct doc *doc, struct shelf *shelf,
                   struct arena *arena, struct error *error)
{
    const struct doc *file = premises_file(doc);
    if (!file)
        return pools_read(&premises->cluster, doc, NULL, arena, error);
    if (!read_file(premises, file, shelf, arena, error) ||
        (doc != file && !pools_read(&premises->cluster, doc_with(arena, doc, "file", NULL),
                                    premises->site, arena, error)) ||
        !check_sizes_are_known(&premises->cluster, file, arena, error) ||
        !check_counts_are_given(premises, doc, arena, error))
        return false;
    if (premises->site) {
        mark_partitions(premises, shelf, arena);
        mark_pools(premises, shelf, arena);
    }
    return cluster_size_check(&premises->cluster, (struct origin){doc_path(file, arena), 0}, error);
}
