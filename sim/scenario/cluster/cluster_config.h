// A cluster as a scenario gives it: from pools, from a site's file, or from a file with changes.
#pragma once

#include "base/io/doc.h"
#include "scheduler/policy.h"
#include "workloads/file_cache.h"
#include "workloads/model/slurm_config.h"

// It borrows from the tree and the arena.
struct cluster_config {
    struct cluster cluster;
    struct slurm_config *slurm_config; // NULL unless from a slurm.conf, like the next two
    struct slurm_tuning tuning;
    bool lacks_backfill;
    const char **uncounted; // the pools whose number of nodes the file leaves open
    size_t uncounted_count;
    uint64_t digest; // of the files' contents
};

// What a reader of one kind of file works with.
struct cluster_source {
    struct cluster_config *cluster_config;
    const char *path;
    const struct text *text;
    struct file_cache *file_cache;
    struct arena *arena;
    struct warnings *warnings;
};

// A format is told from so many bytes at the start of a file.
enum { RECOGNISED_WITHIN = 1 << 16 };

bool cluster_config_read(struct cluster_config *cluster_config, const struct doc *doc,
                         struct file_cache *file_cache, struct arena *arena, struct error *error);

// Whether the text is a cluster in a known format.
bool cluster_config_recognise(const struct text *text);

// The `file` of a cluster, or the cluster itself if it is a path; else NULL.
const struct doc *cluster_config_file(const struct doc *cluster);

// For readers. A name that no pool has yet: this one, or else it with a number.
const char *cluster_config_pool_name(const struct cluster_source *source, const char *wanted);

bool node_list_recognise(const struct text *text);
bool node_list_read(const struct cluster_source *source, struct error *error);
bool slurm_conf_recognise(const struct text *text);
bool slurm_conf_read(const struct cluster_source *source, struct error *error);
bool kuberay_recognise(const struct text *text);
bool kuberay_read(const struct cluster_source *source, struct error *error);
bool launcher_recognise(const struct text *text);
bool launcher_read(const struct cluster_source *source, struct error *error);
