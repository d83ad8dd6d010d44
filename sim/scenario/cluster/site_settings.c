#include "sim/scenario/cluster/site_settings.h"

#include "sim/scenario/cluster/cluster_file.h"

static void take_settings(struct cluster_config *config, const struct cluster_config *site)
{
    config->tuning = site->tuning;
    config->lacks_backfill = site->lacks_backfill;
    config->preempts = site->preempts;
    config->preemption = site->preemption;
    config->min_runtime = site->min_runtime;
    config->cluster.licences = site->cluster.licences;

    config->accounts = site->accounts;
    config->accounts.partitions = NULL;
    config->accounts.partition_count = 0;
}

static void warn_of_lost_partitions(const struct cluster_config *site, struct file_cache *files,
                                    struct arena *arena)
{
    const struct slurm_config *slurm = site->slurm_config;
    if (slurm->partition_count == 0)
        return;

    const char *names = slurm->partitions[0].name;
    for (size_t index = 1; index < slurm->partition_count; index++)
        names = arena_format(arena, "%s, %s", names, slurm->partitions[index].name);

    struct warnings warnings = {0};
    warn(&warnings,
         "%s: its accounts, QOS and settings hold on the new cluster, but its partitions (%.300s) "
         "are gone, with their limits, QOS, billing, tiers and defaults; to keep them, change the "
         "site's own pools, as in --set cluster.POOL.nodes=8",
         site->folder->path, names);
    file_cache_warn(files, &warnings);
    warnings_free(&warnings);
}

bool site_settings_read(struct cluster_config *config, const struct doc *site,
                        struct file_cache *files, struct arena *arena, struct error *error)
{
    if (!doc_expect(site, DOC_TEXT, "site", "the path of a site's folder", error))
        return false;
    if (!site_is_folder(doc_path(site, arena)))
        return fail_at(error, site->origin,
                       "site: %.200s is no folder; name one that has a site's exports", site->text);

    struct cluster_config own = {0};
    bool ok = cluster_file_read(&own, site, files, arena, error);
    if (ok && own.is_kubernetes) {
        config->is_kubernetes = true;
        config->policy_keys = own.policy_keys;
    } else if (ok && !config->slurm_config) {
        config->is_kubernetes = false;
        take_settings(config, &own);
        warn_of_lost_partitions(&own, files, arena);
    }

    config->folder = own.folder;
    config->checksum = mix64(config->checksum) + own.checksum;
    cluster_free(&own.cluster);
    return ok;
}
