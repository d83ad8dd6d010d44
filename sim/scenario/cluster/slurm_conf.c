// A cluster from slurm.conf and the gres.conf beside it.
#include "sim/scenario/cluster/cluster_size.h"
#include "sim/scenario/cluster/slurm.h"
#include "workloads/sbatch/slurm_syntax.h"

static bool begins_with_key(const char *line, const char *key)
{
    if (strncasecmp(line, key, strlen(key)) != 0)
        return false;
    line += strlen(key);
    return line[strspn(line, " \t")] == '=';
}

static bool is_of_slurm_conf(const char *line)
{
    static const char *const KEYS[] = {"NodeName",      "PartitionName",  "ClusterName",
                                       "SlurmctldHost", "ControlMachine", "SelectType"};
    for (size_t key = 0; key < LENGTH(KEYS); key++)
        if (begins_with_key(line, KEYS[key]))
            return true;
    // One path, where a line of a table or of prose would go on.
    const char *included = conf_included(line);
    if (!included)
        return false;
    const char *rest = included + strcspn(included, " \t\n,;|");
    return rest > included && strchr("#\n", rest[strspn(rest, " \t")]);
}

static bool has_line(const struct text *text, bool (*matches)(const char *line))
{
    for (const char *line = text->bytes; *line && line < text->bytes + RECOGNISED_WITHIN;
         line = strchr(line, '\n') + 1)
        if (matches(line + strspn(line, " \t")))
            return true;
    return false;
}

bool slurm_conf_recognise(const struct text *text)
{
    return strcmp(basename(text->path), "slurm.conf") == 0 ||
           strcmp(basename(text->path), "gres.conf") == 0 || has_line(text, is_of_slurm_conf);
}

static bool add_nodes(struct slurm_reader *reader, struct conf_line line,
                      const struct conf_word *list, struct error *error)
{
    name_array names = {0};
    bool added = hostlist_expand(list->value, &names, reader->source->arena, error) ||
                 failed_at(error, list->origin);
    added = added && (!strpbrk(list->value, "= ") ||
                      fail_at(error, list->origin,
                              "'%.80s' is no node's name; part the settings with plain blanks, and "
                              "without quotes around them",
                              list->value));
    added = added && cluster_size_add(&(struct cluster_size){.nodes = (int64_t)reader->nodes.count},
                                      (int64_t)names.count, &(struct pool){0}, list->origin, error);
    for (size_t index = 0; added && index < names.count; index++) {
        added = intern_name(&reader->names, names.items[index]) == reader->nodes.count ||
                fail_at(error, list->origin, "the node %s is defined twice; keep one",
                        names.items[index]);
        array_push(&reader->nodes,
                   (struct slurm_node){names.items[index], (uint32_t)reader->node_lines.count,
                                       .partitions = ""});
    }
    array_push(&reader->node_lines, line);
    array_free(&names);
    return added;
}

static bool sort_lines(struct slurm_reader *reader, struct error *error)
{
    struct arena *arena = reader->source->arena;
    struct conf_line defaults = {0};
    ARRAY(struct conf_word) settings = {0};
    bool read = true;
    for (size_t index = 0; read && index < reader->conf.lines.count; index++) {
        struct conf_line line = reader->conf.lines.items[index];
        if (conf_find(line, "Name") && !conf_is(line.words, "PartitionName"))
            read = fail_at(error, line.words->origin,
                           "this is a line of gres.conf; name the slurm.conf beside that file");
        else if (!slurm_check_keys(reader, line, error))
            read = false;
        else if (conf_is(line.words, "NodeName") && strcasecmp(line.words->value, "DEFAULT") == 0)
            defaults = conf_join(defaults, line, arena);
        else if (conf_is(line.words, "NodeName"))
            read = add_nodes(reader, conf_join(defaults, line, arena), line.words, error);
        else if (!slurm_is_record(line))
            for (size_t word = 0; word < line.count; word++)
                array_push(&settings, line.words[word]);
    }
    reader->settings = (struct conf_line){
        arena_copy(arena, settings.items, settings.count * sizeof *settings.items), settings.count};
    array_free(&settings);
    return read && (reader->nodes.count > 0 ||
                    fail_at(error, ((struct origin){reader->source->path, 1}),
                            "there is no NodeName line that defines a node; name slurm.conf "
                            "itself, with the files that it includes beside it"));
}

bool slurm_conf_read(const struct cluster_source *source, struct error *error)
{
    struct slurm_reader reader = {
        source, source->warnings,
        .conf = {.file_cache = source->file_cache, .arena = source->arena}};
    reader.gres_conf = reader.conf;
    source->cluster_config->slurm_config =
        arena_zeroed(source->arena, 1, sizeof(struct slurm_config));
    bool read = conf_read(&reader.conf, source->path, NULL, error) && sort_lines(&reader, error) &&
                slurm_read_settings(&reader, error) && slurm_read_gres_conf(&reader, error) &&
                slurm_read_partitions(&reader, error) && slurm_make_pools(&reader, error);
    source->cluster_config->digest = mix64(reader.conf.digest) ^ reader.gres_conf.digest;
    array_free(&reader.conf.lines);
    array_free(&reader.gres_conf.lines);
    array_free(&reader.node_lines);
    array_free(&reader.nodes);
    intern_free(&reader.names);
    intern_free(&reader.texts);
    intern_free(&reader.gres_links);
    return read;
}
