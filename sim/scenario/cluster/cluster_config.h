// A scenario's `cluster`. It is a map of pools, the path of a cluster file such as a slurm.conf or
// of a site's folder, or a map that has both: such a path under `file`, and pools that change the
// file's or add to them.
#pragma once

#include "base/io/doc.h"
#include "scheduler/policy.h"
#include "sim/scenario/site/folder.h"
#include "workloads/file_cache.h"
#include "workloads/model/slurm_config.h"

// What a cluster file says of its autoscaler, besides the keys of each pool. Zeroed if nothing.
struct file_scaling {
    const char *rule;        // as policy.autoscaler
    int64_t upscaling_speed; // in millionths

    // The pools that the file lets grow without a limit, so that their maximum is an assumption.
    const char **unlimited_pools;
    size_t unlimited_pool_count;

    // The names of the nodes that are there at the start, even if the minimum is lower.
    const char **initial_nodes;
    size_t initial_node_count;
};

struct cluster_config {
    struct cluster cluster;
    uint64_t checksum; // of the contents of the cluster file, and of the files that go with it

    // The file's own nodes, with the speeds that the scenario gives their hardware. NULL unless the
    // scenario changes a file.
    const struct cluster *recorded_cluster;

    const struct site_folder *folder; // that the path or the key `site` names; or NULL

    // Only a slurm.conf sets these. For any other cluster they are zeroed.
    struct slurm_config *slurm_config;
    struct slurm_tuning tuning; // the scheduler's timers and priority weights
    bool lacks_backfill;        // the file turns the backfill scheduler off
    bool preempts;              // it has a PreemptType, and the next two say how
    struct preemption preemption;
    int64_t min_runtime;      // PreemptExemptTime
    struct accounts accounts; // only the partitions' terms, and what is enforced

    // What a Kubernetes site's files say, as keys of `policy`; or NULL. See kube_policy.h.
    const struct doc *policy_keys;
    bool is_kubernetes; // the cluster's files, or the site's, are those of Kubernetes

    struct file_scaling scaling;
};

// Whether a slurm.conf gave the settings: the cluster's own, or that of the scenario's `site`.
static inline bool cluster_config_has_settings(const struct cluster_config *config)
{
    return config->slurm_config || (config->folder && !config->is_kubernetes);
}

// Reads the value of `cluster` into a zeroed config, which borrows from the tree and the arena. The
// caller frees its `cluster`, even after a failure.
bool cluster_config_read(struct cluster_config *config, const struct doc *cluster,
                         struct file_cache *files, struct arena *arena, struct error *error);

// Returns the path of the file that a `cluster` value names, or NULL. `cluster` may be NULL.
const struct doc *cluster_config_file(const struct doc *cluster);

// The same, but NULL unless the path is that of a folder.
const struct doc *cluster_config_folder(const struct doc *cluster, struct arena *arena);

// Returns a `cluster` value like this one, which must name a file, with `file` in place of that.
const struct doc *cluster_config_with_file(const struct doc *cluster, const struct doc *file,
                                           struct arena *arena);
