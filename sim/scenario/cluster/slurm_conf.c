// Reads a cluster from slurm.conf and the files that go with it, or from what `scontrol show`
// prints. This file recognises the format, collects the nodes and the settings, and then runs the
// steps that slurm_reader.h declares.
//
// Where a site's folder has both, slurm.conf wins, so that editing it has an effect. scontrol's
// output then gives only what slurm.conf lacks.
#include <unistd.h>

#include "sim/scenario/cluster/cluster_limits.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "sim/scenario/site/node_json.h"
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
    if (strcmp(name, "slurm.conf") == 0 || strcmp(name, "gres.conf") == 0 ||
        node_json_recognise(text))
        return true;

    const char *end = text->bytes + min_i64((int64_t)text->size, MAX_BYTES_RECOGNISED);
    for (const char *line = text->bytes; line < end; line = strchr(line, '\n') + 1)
        if (is_slurm_conf_line(line + strspn(line, " \t")))
            return true;
    return false;
}

const char *slurm_file_beside(const struct slurm_reader *reader, const char *name)
{
    if (!reader->conf.folder)
        return NULL;

    const char *path = arena_format(reader->source->arena, "%s%s", reader->conf.folder, name);
    if (access(path, F_OK) != 0)
        return NULL;
    return path;
}

const char *slurm_find_file(const struct slurm_reader *reader, enum export_kind kind,
                            const char *name)
{
    const char *path = site_folder_find(reader->source->config->folder, kind);
    if (path)
        return path;
    return slurm_file_beside(reader, name);
}

void name_sample_add(struct name_sample *sample, const char *name, struct arena *arena)
{
    enum { MAX_NAMES_SHOWN = 3 };
    if (sample->count == 0)
        sample->text = name;
    else if (sample->count < MAX_NAMES_SHOWN)
        sample->text = arena_format(arena, "%s, %s", sample->text, name);
    else if (sample->count == MAX_NAMES_SHOWN)
        sample->text = arena_format(arena, "%s...", sample->text);
    sample->count++;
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
            .leaf = NO_INDEX,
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

static bool check_lines(const struct slurm_reader *reader, struct error *error)
{
    for (size_t index = 0; index < reader->conf.lines.count; index++) {
        struct conf_line line = reader->conf.lines.items[index];
        if (conf_find(line, "Name") && !conf_starts_with(line, "PartitionName"))
            return fail_at(error, line.pairs[0].origin,
                           "this is a line of gres.conf; name the slurm.conf beside that file");
        if (!slurm_check_keys(reader, line, error))
            return false;
    }
    return true;
}

static bool collect_nodes(struct slurm_reader *reader, struct error *error)
{
    struct conf_line node_defaults = {0};
    for (size_t index = 0; index < reader->conf.lines.count; index++) {
        struct conf_line line = reader->conf.lines.items[index];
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

static bool has_record(const struct conf_file *conf, const char *first_key)
{
    for (size_t index = 0; index < conf->lines.count; index++) {
        struct conf_line line = conf->lines.items[index];
        if (conf_starts_with(line, first_key) && !slurm_is_default_record(line))
            return true;
    }
    return false;
}

// The paths of the files that may give the settings, the nodes and the partitions. Each may be
// NULL.
struct main_files {
    const char *slurm_conf;
    const char *settings;
    const char *nodes;
    const char *partitions;
};

static bool find_main_files(const struct cluster_source *source, struct main_files *files,
                            struct error *error)
{
    const struct site_folder *folder = source->config->folder;
    if (folder) {
        *files = (struct main_files){
            .slurm_conf = site_folder_find(folder, EXPORT_SLURM_CONF),
            .settings = site_folder_find(folder, EXPORT_SETTINGS),
            .nodes = site_folder_find(folder, EXPORT_NODES),
            .partitions = site_folder_find(folder, EXPORT_PARTITIONS),
        };
        return true;
    }

    enum export_kind kind = export_recognise(source->text);
    if (kind == EXPORT_SETTINGS || kind == EXPORT_PARTITIONS)
        return fail_at(error, cluster_source_first_line(source),
                       "this is the output of `%s`, which describes no nodes; put that of `%s` in "
                       "a file beside it, and name their folder",
                       EXPORT_TYPES[kind].command, EXPORT_TYPES[EXPORT_NODES].command);

    if (kind == EXPORT_NODES)
        *files = (struct main_files){.nodes = source->path};
    else
        *files = (struct main_files){.slurm_conf = source->path};
    return true;
}

// Sets the reader's `settings`, and its lines if there is a slurm.conf.
static bool load_settings(struct slurm_reader *reader, const struct main_files *files,
                          struct error *error)
{
    reader->has_slurm_conf = files->slurm_conf != NULL;
    reader->has_settings = files->slurm_conf || files->settings;
    if (files->settings && !scontrol_read_settings(reader, files->settings, error))
        return false;

    if (files->slurm_conf) {
        if (!conf_read(&reader->conf, files->slurm_conf, error))
            return false;
        reader->settings = scontrol_add_release_defaults(reader, collect_settings(&reader->conf));
        return check_lines(reader, error);
    }
    if (files->settings) {
        reader->settings = reader->printed_settings;
        reader->conf.cluster_name = conf_text(reader->settings, "ClusterName", NULL);
        return true;
    }

    warn(reader->warnings,
         "%s: the scheduler's settings are not known, so Slurm's defaults hold; put slurm.conf, or "
         "the output of `%s`, in the site's folder",
         reader->source->path, EXPORT_TYPES[EXPORT_SETTINGS].command);
    return true;
}

static bool load_nodes(struct slurm_reader *reader, const char *printed, struct error *error)
{
    if (!printed)
        return collect_nodes(reader, error);
    if (!conf_read_scontrol(&reader->printed_nodes, printed, "NodeName", error))
        return false;

    reader->has_printed_nodes = !has_record(&reader->conf, "NodeName");
    if (reader->has_printed_nodes && !scontrol_add_nodes(reader, printed, error))
        return false;
    if (!collect_nodes(reader, error))
        return false;

    scontrol_note_nodes(reader, printed);
    return true;
}

static bool load_partitions(struct slurm_reader *reader, const char *printed, struct error *error)
{
    if (has_record(&reader->conf, "PartitionName"))
        return true;
    if (printed)
        return scontrol_add_partitions(reader, printed, error);

    if (reader->has_printed_nodes)
        scontrol_add_named_partitions(reader);
    return true;
}

static bool run_steps(struct slurm_reader *reader, const struct main_files *files,
                      struct error *error)
{
    if (!load_settings(reader, files, error))
        return false;
    if (!load_nodes(reader, files->nodes, error))
        return false;
    if (!load_partitions(reader, files->partitions, error))
        return false;

    if (!slurm_read_settings(reader, error))
        return false;
    if (!slurm_read_gres_conf(reader, error))
        return false;
    if (!slurm_read_topology(reader, error))
        return false;
    if (!slurm_read_partitions(reader, error))
        return false;
    if (!slurm_read_power_saving(reader, error))
        return false;
    return slurm_make_pools(reader, error);
}

// Stored results have the checksum of a slurm.conf and its gres.conf, which the other files must
// leave as it is where there are none.
static uint64_t checksum_of_files(const struct slurm_reader *reader)
{
    uint64_t checksum = mix64(reader->conf.checksum) ^ reader->gres_conf.checksum;
    if (reader->topology.checksum != 0)
        checksum = mix64(checksum ^ reader->topology.checksum);
    if (reader->printed_nodes.checksum != 0)
        checksum = mix64(checksum ^ reader->printed_nodes.checksum);
    return checksum;
}

static bool read_slurm_conf(const struct cluster_source *given, struct error *error)
{
    struct main_files files;
    if (!find_main_files(given, &files, error))
        return false;

    // Without a slurm.conf, no one file of a folder stands for the whole in messages.
    struct cluster_source source = *given;
    struct cluster_config *config = source.config;
    if (config->folder && !files.slurm_conf)
        source.path = config->folder->path;

    config->slurm_config = arena_zeroed(source.arena, 1, sizeof *config->slurm_config);
    const struct conf_file empty = {.files = source.files, .arena = source.arena};
    struct slurm_reader reader = {
        .source = &source,
        .slurm = config->slurm_config,
        .warnings = source.warnings,
        .conf = empty,
        .gres_conf = empty,
        .topology = empty,
        .printed_nodes = empty,
    };

    bool ok = run_steps(&reader, &files, error);
    config->checksum = checksum_of_files(&reader);

    array_free(&reader.conf.lines);
    array_free(&reader.node_lines);
    array_free(&reader.partition_lines);
    array_free(&reader.nodes);
    intern_free(&reader.node_names);
    array_free(&reader.gres_conf.lines);
    intern_free(&reader.gres_links);
    array_free(&reader.topology.lines);
    array_free(&reader.printed_nodes.lines);
    intern_free(&reader.texts);
    return ok;
}

const struct cluster_format SLURM_CONF_FORMAT = {
    .description = "a slurm.conf with NodeName lines, the output of `scontrol show node`",
    .recognise = recognise_slurm_conf,
    .read = read_slurm_conf,
};
