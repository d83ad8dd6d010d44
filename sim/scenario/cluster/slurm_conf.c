// Reads a cluster from slurm.conf and the gres.conf beside it. This file recognises the format,
// collects the nodes and the settings, and then runs the steps that slurm_reader.h declares.
#include <unistd.h>

#include "sim/scenario/cluster/cluster_limits.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

static bool begins_with_key(const char *line, const char *key)
{
    size_t length = strlen(key);
    if (strncasecmp(line, key, length) != 0)
        return false;

    const char *rest = line + length;
    return rest[strspn(rest, " \t")] == '=';
}

// An Include has one path and nothing more, whereas a row of a table or a line of prose that begins
// with the word would go on.
static bool is_include_line(const char *line)
{
    const char *path = conf_include_path(line);
    if (!path)
        return false;

    size_t length = strcspn(path, " \t\n,;|");
    const char *rest = path + length + strspn(path + length, " \t");
    return length > 0 && (*rest == '#' || *rest == '\n');
}

static bool is_slurm_conf_line(const char *line)
{
    static const char *const TYPICAL_KEYS[] = {"NodeName",      "PartitionName",  "ClusterName",
                                               "SlurmctldHost", "ControlMachine", "SelectType"};
    for (size_t key = 0; key < LENGTH(TYPICAL_KEYS); key++)
        if (begins_with_key(line, TYPICAL_KEYS[key]))
            return true;
    return is_include_line(line);
}

static bool recognise_slurm_conf(const struct text *text)
{
    // A gres.conf is taken too, so that the error can say which file to name instead.
    const char *name = basename(text->path);
    if (strcmp(name, "slurm.conf") == 0 || strcmp(name, "gres.conf") == 0)
        return true;

    const char *end = text->bytes + min_i64((int64_t)text->size, MAX_BYTES_RECOGNISED);
    for (const char *line = text->bytes; line < end; line = strchr(line, '\n') + 1)
        if (is_slurm_conf_line(line + strspn(line, " \t")))
            return true;
    return false;
}

const char *slurm_find_file(const struct slurm_reader *reader, enum export_kind kind,
                            const char *name)
{
    const char *path = site_folder_find(reader->source->config->folder, kind);
    if (path)
        return path;

    path = arena_format(reader->source->arena, "%s%s", reader->conf.folder, name);
    if (access(path, F_OK) != 0)
        return NULL;
    return path;
}

// Adds the nodes of the line that is about to be added to `node_lines`.
static bool add_nodes(struct slurm_reader *reader, const struct conf_pair *list,
                      const name_array *names, struct error *error)
{
    if (strpbrk(list->value, "= "))
        return fail_at(error, list->origin,
                       "'%.80s' is no node's name; part the settings with plain blanks, and "
                       "without quotes around them",
                       list->value);
    int64_t total = (int64_t)(reader->nodes.count + names->count);
    if (!cluster_limits_check_nodes(total, list->origin, error))
        return false;

    for (size_t index = 0; index < names->count; index++) {
        struct slurm_node node = {
            .name = names->items[index],
            .line = (uint32_t)reader->node_lines.count,
            .gres_lines = NO_INDEX,
            .partitions = "",
        };
        uint32_t number = intern_add_text(&reader->node_names, node.name);
        if (number < reader->nodes.count)
            return fail_at(error, list->origin, "the node %s is defined twice; keep one",
                           node.name);
        array_push(&reader->nodes, node);
    }
    return true;
}

// `defaults` holds the pairs of the NodeName=DEFAULT lines so far.
static bool read_node_line(struct slurm_reader *reader, struct conf_line line,
                           struct conf_line *defaults, struct error *error)
{
    struct arena *arena = reader->source->arena;
    struct conf_line merged = conf_merge(*defaults, line, arena);
    if (slurm_is_default_record(line)) {
        *defaults = merged;
        return true;
    }

    const struct conf_pair *list = &line.pairs[0];
    name_array names = {0};
    bool ok = hostlist_expand(list->value, &names, arena, error);
    if (ok)
        ok = add_nodes(reader, list, &names, error);
    else
        error_add_origin(error, list->origin);
    array_free(&names);

    array_push(&reader->node_lines, merged);
    return ok;
}

// Checks the keys of every line, and collects the nodes.
static bool read_lines(struct slurm_reader *reader, struct error *error)
{
    struct conf_line node_defaults = {0};
    for (size_t index = 0; index < reader->conf.lines.count; index++) {
        struct conf_line line = reader->conf.lines.items[index];
        if (conf_find(line, "Name") && !conf_starts_with(line, "PartitionName"))
            return fail_at(error, line.pairs[0].origin,
                           "this is a line of gres.conf; name the slurm.conf beside that file");
        if (!slurm_check_keys(reader, line, error))
            return false;

        bool is_node_line = conf_starts_with(line, "NodeName");
        if (is_node_line && !read_node_line(reader, line, &node_defaults, error))
            return false;
    }

    if (reader->nodes.count == 0)
        return fail_at(error, cluster_source_first_line(reader->source),
                       "there is no NodeName line that defines a node; name slurm.conf "
                       "itself, with the files that it includes beside it");
    return true;
}

// Returns the pairs of all lines that are not records, as one line.
static struct conf_line collect_settings(const struct conf_file *conf)
{
    ARRAY(struct conf_pair) pairs = {0};
    for (size_t index = 0; index < conf->lines.count; index++) {
        struct conf_line line = conf->lines.items[index];
        if (slurm_is_record(line))
            continue;
        for (size_t pair = 0; pair < line.count; pair++)
            array_push(&pairs, line.pairs[pair]);
    }

    struct conf_line settings = {
        .pairs = arena_copy(conf->arena, pairs.items, pairs.count * sizeof *pairs.items),
        .count = pairs.count,
    };
    array_free(&pairs);
    return settings;
}

static bool run_steps(struct slurm_reader *reader, struct error *error)
{
    if (!conf_read(&reader->conf, reader->source->path, error))
        return false;
    if (!read_lines(reader, error))
        return false;

    reader->settings = collect_settings(&reader->conf);
    if (!slurm_read_settings(reader, error))
        return false;

    if (!slurm_read_gres_conf(reader, error))
        return false;
    if (!slurm_read_partitions(reader, error))
        return false;
    return slurm_make_pools(reader, error);
}

static bool read_slurm_conf(const struct cluster_source *source, struct error *error)
{
    struct cluster_config *config = source->config;
    config->slurm_config = arena_zeroed(source->arena, 1, sizeof *config->slurm_config);
    struct slurm_reader reader = {
        .source = source,
        .slurm = config->slurm_config,
        .warnings = source->warnings,
        .conf = {.files = source->files, .arena = source->arena},
        .gres_conf = {.files = source->files, .arena = source->arena},
    };

    bool ok = run_steps(&reader, error);
    config->checksum = mix64(reader.conf.checksum) ^ reader.gres_conf.checksum;

    array_free(&reader.conf.lines);
    array_free(&reader.node_lines);
    array_free(&reader.nodes);
    intern_free(&reader.node_names);
    array_free(&reader.gres_conf.lines);
    intern_free(&reader.gres_links);
    intern_free(&reader.texts);
    return ok;
}

const struct cluster_format SLURM_CONF_FORMAT = {
    .description = "a slurm.conf with NodeName lines",
    .recognise = recognise_slurm_conf,
    .read = read_slurm_conf,
};
