#include "sim/scenario/cluster/cluster_file.h"

#include <string.h>

#include "base/util/strings.h"
#include "sim/scenario/cluster/pools.h"
#include "workloads/traces/unsupported.h"

// The first format that recognises a file reads it.
static const struct cluster_format *const CLUSTER_FORMATS[] = {
    &SLURM_CONF_FORMAT, &KUBERAY_FORMAT,   &RAY_LAUNCHER_FORMAT,
    &KUBERNETES_FORMAT, &NODE_LIST_FORMAT,
};

static const struct cluster_format *find_format(const struct text *text)
{
    for (size_t index = 0; index < LENGTH(CLUSTER_FORMATS); index++)
        if (CLUSTER_FORMATS[index]->recognise(text))
            return CLUSTER_FORMATS[index];
    return NULL;
}

bool cluster_file_recognise(const struct text *text)
{
    return find_format(text) != NULL;
}

bool cluster_file_recognise_yaml(const struct text *text)
{
    for (size_t index = 0; index < LENGTH(CLUSTER_FORMATS); index++) {
        const struct cluster_format *format = CLUSTER_FORMATS[index];
        if (format->is_yaml && format->recognise(text))
            return true;
    }
    return false;
}

static bool fail_unknown_format(const struct cluster_source *source, struct error *error)
{
    size_t last = LENGTH(CLUSTER_FORMATS) - 1;
    error_write(error, false, "not a cluster in a known format: ");
    for (size_t index = 0; index < last; index++)
        error_append(error, "%s, ", CLUSTER_FORMATS[index]->description);
    error_append(error, "or %s. Pools go in the scenario itself",
                 CLUSTER_FORMATS[last]->description);
    return failed_at(error, cluster_source_first_line(source));
}

// Such a file is refused as a workload, but the reader of slurm.conf knows what to do with it.
static bool is_scontrol_output(const struct text *text)
{
    enum export_kind kind = export_recognise(text);
    return kind == EXPORT_NODES || kind == EXPORT_PARTITIONS || kind == EXPORT_SETTINGS;
}

// Returns the path of the file that has a Slurm site's nodes, or NULL with an error.
static const char *find_main_file(const struct site_folder *folder, struct error *error)
{
    const char *main_file = site_folder_find(folder, EXPORT_SLURM_CONF);
    if (!main_file)
        main_file = site_folder_find(folder, EXPORT_NODES);
    if (!main_file)
        error_write(error, false,
                    "%s: no file in this folder describes the nodes; copy slurm.conf into it, or "
                    "save the output of `%s` there",
                    folder->path, EXPORT_TYPES[EXPORT_NODES].command);
    return main_file;
}

static bool read_file(struct cluster_source *source, const struct origin *named_at,
                      struct error *error)
{
    const struct text *text = file_cache_text(source->files, source->path, named_at, error);
    if (!text)
        return false;
    source->text = text;

    struct cluster_config *config = source->config;
    if (!config->folder && !is_scontrol_output(text) && !unsupported_format_check(text, error))
        return false;
    const struct cluster_format *format = config->folder ? &SLURM_CONF_FORMAT : find_format(text);
    if (!format)
        return fail_unknown_format(source, error);

    // A format that reads further files replaces this checksum by one of them all.
    config->checksum = text_checksum(text);
    return format->read(source, error);
}

static bool read_folder(struct cluster_source *source, const struct origin *named_at,
                        struct error *error)
{
    struct site_folder *folder = arena_zeroed(source->arena, 1, sizeof *folder);
    if (!site_folder_read(folder, source->path, source->arena, error))
        return false;
    source->config->folder = folder;

    if (site_folder_is_kubernetes(folder)) {
        source->path = folder->path;
        return KUBERNETES_FORMAT.read(source, error);
    }
    source->path = find_main_file(folder, error);
    return source->path && read_file(source, named_at, error);
}

bool cluster_file_read(struct cluster_config *config, const struct doc *file,
                       struct file_cache *files, struct arena *arena, struct error *error)
{
    struct warnings warnings = {0};
    struct cluster_source source = {
        .config = config,
        .path = doc_path(file, arena),
        .files = files,
        .arena = arena,
        .warnings = &warnings,
    };
    bool ok = site_is_folder(source.path) ? read_folder(&source, &file->origin, error)
                                          : read_file(&source, &file->origin, error);

    file_cache_warn(files, &warnings);
    warnings_free(&warnings);
    return ok;
}

const char *cluster_source_new_pool_name(const struct cluster_source *source, const char *wanted)
{
    // In the key of a --set, a dot would end the name.
    char *name = arena_text(source->arena, wanted);
    for (char *letter = name; *letter; letter++)
        if (*letter == '.')
            *letter = '-';

    // In a `cluster` map, the key `file` holds the path, so no pool can be called that.
    const struct cluster *cluster = &source->config->cluster;
    if (pools_find(cluster, name) == NO_INDEX && strcmp(name, "file") != 0)
        return name;

    size_t number = 1;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (starts_with(cluster->pools.items[pool].name, name))
            number++;

    const char *numbered = arena_format(source->arena, "%s-%zu", name, number);
    return cluster_source_new_pool_name(source, numbered);
}
