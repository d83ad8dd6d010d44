// A cluster as a scenario gives it: from pools, from a site's file, or from a file with changes.
#pragma once

#include "base/io/doc.h"
#include "scheduler/policy.h"
#include "workloads/file_cache.h"
#include "workloads/model/slurm_config.h"

// It borrows from the tree and the arena.
struct premises {
    struct cluster cluster;
    struct site *site; // NULL unless from a slurm.conf, like the next two
    struct slurm_tuning tuning;
    bool lacks_backfill;
    const char **uncounted; // the pools whose number of nodes the file leaves open
    size_t uncounted_count;
    uint64_t digest; // of the files' contents
};

// What a reader of one kind of file works with.
struct survey {
    struct premises *premises;
    const char *path;
    const struct text *text;
    struct shelf *shelf;
    struct arena *arena;
    struct warnings *warnings;
};

// A format is told from so many bytes at the start of a file.
enum { RECOGNISED_WITHIN = 1 << 16 };

bool premises_read(struct premises *premises, const struct doc *doc, struct shelf *shelf,
                   struct arena *arena, struct error *error);

// Whether the text is a cluster in a known format.
bool premises_recognise(const struct text *text);

// The `file` of a cluster, or the cluster itself if it is a path; else NULL.
const struct doc *premises_file(const struct doc *cluster);

// For readers. A name that no pool has yet: this one, or else it with a number.
const char *premises_pool_name(const struct survey *survey, const char *wanted);

bool node_list_recognise(const struct text *text);
bool node_list_read(const struct survey *survey, struct error *error);
bool slurm_conf_recognise(const struct text *text);
bool slurm_conf_read(const struct survey *survey, struct error *error);
bool kuberay_recognise(const struct text *text);
bool kuberay_read(const struct survey *survey, struct error *error);
bool launcher_recognise(const struct text *text);
bool launcher_read(const struct survey *survey, struct error *error);
