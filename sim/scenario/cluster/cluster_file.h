// Reads a cluster from a file of another system. The format is known by the file's contents.
//
// To add a format, write one file that defines a `struct cluster_format`, declare that below, and
// give it a row in CLUSTER_FORMATS. node_list.c is the smallest example.
#pragma once

#include "sim/scenario/cluster/cluster_config.h"

// A format is recognised by this many bytes at the start of a file.
enum { MAX_BYTES_RECOGNISED = 1 << 16 };

// What the reader of a format works with.
struct cluster_source {
    struct cluster_config *config; // to be filled in
    const char *path;
    const struct text *text;  // NULL for a folder of Kubernetes' files
    struct file_cache *files; // for the other files that this one refers to
    struct arena *arena;      // for all that the config borrows
    struct warnings *warnings;
};

struct cluster_format {
    const char *description; // for the error that lists the formats
    bool is_yaml;            // or JSON; such a file could be mistaken for a scenario
    bool (*recognise)(const struct text *text);

    // Adds the file's pools and nodes to the config's empty cluster.
    bool (*read)(const struct cluster_source *source, struct error *error);
};

extern const struct cluster_format SLURM_CONF_FORMAT;
extern const struct cluster_format KUBERAY_FORMAT;
extern const struct cluster_format KUBERNETES_FORMAT;
extern const struct cluster_format RAY_LAUNCHER_FORMAT;
extern const struct cluster_format NODE_LIST_FORMAT;

// Whether the text is a cluster in any known format.
bool cluster_file_recognise(const struct text *text);

// Whether the text is a cluster in one of the formats that are YAML.
bool cluster_file_recognise_yaml(const struct text *text);

// Reads the file or the site's folder whose path is the text `file`, into a zeroed config.
bool cluster_file_read(struct cluster_config *config, const struct doc *file,
                       struct file_cache *files, struct arena *arena, struct error *error);

// Returns a name for a new pool that can be used in --set, and that no pool has yet. It is `wanted`
// with dashes for dots, and with a number added if that is taken. It lives in the source's arena.
const char *cluster_source_new_pool_name(const struct cluster_source *source, const char *wanted);

// Returns the place to blame for a mistake of the file as a whole.
static inline struct origin cluster_source_first_line(const struct cluster_source *source)
{
    return (struct origin){.source = source->path, .line = 1};
}
