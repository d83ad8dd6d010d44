#include "sim/scenario/cluster/cluster_config.h"

#include "sim/scenario/cluster/cluster_file.h"
#include "sim/scenario/cluster/cluster_limits.h"
#include "sim/scenario/cluster/partition_pools.h"
#include "sim/scenario/cluster/pools.h"

const struct doc *cluster_config_file(const struct doc *cluster)
{
    const struct doc *file = cluster;
    if (cluster && cluster->kind == DOC_MAP)
        file = doc_get(cluster, "file");

    bool is_path = file && file->kind == DOC_TEXT && file->text[0] != '\0';
    return is_path ? file : NULL;
}

const struct doc *cluster_config_with_file(const struct doc *cluster, const struct doc *file,
                                           struct arena *arena)
{
    if (cluster->kind != DOC_MAP)
        return file;
    return doc_with(arena, cluster, "file", file);
}

const struct doc *cluster_config_folder(const struct doc *cluster, struct arena *arena)
{
    const struct doc *file = cluster_config_file(cluster);
    return file && site_is_folder(doc_path(file, arena)) ? file : NULL;
}

// Fails if the file leaves the CPUs or GPUs of a pool unknown, and the scenario does not give them.
static bool check_hardware_is_known(const struct cluster *cluster, const char *path,
                                    struct arena *arena, struct error *error)
{
    const char *remedy = "";
    const char *unknown = "how many GPUs its nodes have";
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->cpus == CPUS_UNKNOWN) {
            unknown = "how many CPUs and GPUs its nodes have";
            remedy = arena_format(arena,
                                  "%.1500s --set 'cluster.%.80s={cpus: 4, memory: 16GiB, gpus: 1}'",
                                  remedy, pool->name);
        } else if (pool->gpus == GPUS_UNKNOWN) {
            remedy = arena_format(arena, "%.1500s --set cluster.%.80s.gpus=1", remedy, pool->name);
        }
    }

    if (*remedy)
        return fail(error, "%s: it does not say %s; give their real sizes in this form:%s", path,
                    unknown, remedy);
    return true;
}

// The copy has only pools and nodes, and lives in the arena.
static struct cluster *copy_hardware(const struct cluster *cluster, struct arena *arena)
{
    struct cluster *copy = arena_zeroed(arena, 1, sizeof *copy);
    copy->pools.count = cluster->pools.count;
    copy->pools.items =
        arena_copy(arena, cluster->pools.items, cluster->pools.count * sizeof(struct pool));
    copy->nodes.count = cluster->nodes.count;
    copy->nodes.items =
        arena_copy(arena, cluster->nodes.items, cluster->nodes.count * sizeof(struct node));
    return copy;
}

// A pool to which the scenario gives another GPU model is new hardware, and so its speed says
// nothing of the old.
static void copy_speeds(struct cluster *recorded, const struct cluster *changed)
{
    for (size_t index = 0; index < recorded->pools.count; index++) {
        struct pool *old = &recorded->pools.items[index];
        const struct pool *new = &changed->pools.items[index];
        if (!old->gpu_model || lists_meet_in_any_case(old->gpu_model, new->gpu_model)) {
            old->gpu_model = new->gpu_model;
            old->speed = new->speed;
        }
    }
}

// Applies the scenario's own pools to those of the file.
static bool change_pools(struct cluster_config *config, const struct doc *cluster,
                         struct arena *arena, struct error *error)
{
    struct cluster *recorded = copy_hardware(&config->cluster, arena);
    const struct doc *pools = doc_with(arena, cluster, "file", NULL);
    if (!pools_read(&config->cluster, pools, config->slurm_config, arena, error))
        return false;

    copy_speeds(recorded, &config->cluster);
    config->recorded_cluster = recorded;
    return true;
}

bool cluster_config_read(struct cluster_config *config, const struct doc *cluster,
                         struct file_cache *files, struct arena *arena, struct error *error)
{
    const struct doc *file = cluster_config_file(cluster);
    if (!file)
        return pools_read(&config->cluster, cluster, NULL, arena, error);

    if (!cluster_file_read(config, file, files, arena, error))
        return false;
    if (cluster->kind == DOC_MAP && !change_pools(config, cluster, arena, error))
        return false;

    const char *path = doc_path(file, arena);
    if (!check_hardware_is_known(&config->cluster, path, arena, error))
        return false;

    // This comes last, because the scenario may add pools or move them between partitions.
    if (config->slurm_config) {
        struct warnings warnings = {0};
        partition_pools_mark(config->slurm_config, &config->cluster, arena, &warnings);
        file_cache_warn(files, &warnings);
        warnings_free(&warnings);
    }

    return cluster_limits_check(&config->cluster, (struct origin){.source = path}, error);
}
