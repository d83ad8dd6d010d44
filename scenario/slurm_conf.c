// A cluster from slurm.conf and the gres.conf beside it. Nodes that are alike in all that matters
// form a pool.
#include "base/format.h"
#include "scenario/cluster_size.h"
#include "scenario/slurm.h"
#include "workloads/slurm_words.h"

static bool has_line(const struct text *text, const char *key)
{
    for (const char *line = text->bytes; *line && line < text->bytes + RECOGNISED_WITHIN;
         line = strchr(line, '\n') + 1) {
        line += strspn(line, " \t");
        if (strncasecmp(line, key, strlen(key)) == 0 &&
            line[strlen(key) + strspn(line + strlen(key), " \t")] == '=')
            return true;
    }
    return false;
}

bool slurm_conf_recognise(const struct text *text)
{
    return strcmp(basename(text->path), "slurm.conf") == 0 ||
           strcmp(basename(text->path), "gres.conf") == 0 ||
           (memchr(text->bytes, '=', (size_t)least((int64_t)text->size, RECOGNISED_WITHIN)) &&
            (has_line(text, "NodeName") || has_line(text, "ClusterName") ||
             has_line(text, "PartitionName")));
}

static bool add_nodes(struct slurm_reader *reader, struct conf_line line,
                      const struct conf_word *list, struct error *error)
{
    name_array names = {0};
    bool added = hostlist_expand(list->value, &names, reader->survey->arena, error) ||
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
        array_push(&reader->nodes, (struct slurm_node){names.items[index],
                                                       (uint32_t)reader->node_lines.count, 0, ""});
    }
    array_push(&reader->node_lines, line);
    array_free(&names);
    return added;
}

static bool sort_lines(struct slurm_reader *reader, struct error *error)
{
    struct arena *arena = reader->survey->arena;
    struct conf_line defaults = {0};
    ARRAY(struct conf_word) settings = {0};
    bool read = true;
    for (size_t index = 0; read && index < reader->conf.lines.count; index++) {
        struct conf_line line = reader->conf.lines.items[index];
        if (!conf_find(line, "Name"))
            slurm_warn_of_slips(reader, line);
        if (conf_is(line.words, "NodeName") && conf_find(line, "Name"))
            read = fail_at(error, line.words->origin,
                           "this is a line of gres.conf; name the slurm.conf beside that file");
        else if (conf_is(line.words, "NodeName") && strcasecmp(line.words->value, "DEFAULT") == 0)
            defaults = conf_join(defaults, line, arena);
        else if (conf_is(line.words, "NodeName"))
            read = add_nodes(reader, conf_join(defaults, line, arena), line.words, error);
        else if (!conf_is(line.words, "PartitionName") && !conf_is(line.words, "NodeSet"))
            for (size_t word = 0; word < line.count; word++)
                array_push(&settings, line.words[word]);
    }
    reader->settings = (struct conf_line){
        arena_copy(arena, settings.items, settings.count * sizeof *settings.items), settings.count};
    array_free(&settings);
    return read && (reader->nodes.count > 0 ||
                    fail_at(error, ((struct origin){reader->survey->path, 1}),
                            "there is no NodeName line that defines a node; name slurm.conf "
                            "itself, with the files that it includes beside it"));
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const struct slurm_node *)left)->name,
                      ((const struct slurm_node *)right)->name);
}

static bool is_out_of_service(const struct slurm_reader *reader, struct conf_line line)
{
    static const char *const STATES[] = {"DOWN", "DRAIN", "FAIL", "FUTURE"};
    const char *state = conf_text(line, "State", "");
    for (size_t index = 0; index < LENGTH(STATES); index++) {
        if (strcasestr(state, STATES[index])) {
            warn(reader->warnings, "%s: left out %s, for State=%s", reader->survey->path,
                 conf_text(line, "NodeName", ""), state);
            return true;
        }
    }
    return false;
}

// The nodes' name without its number, or if another pool has that, with it.
static const char *name_for(const struct slurm_reader *reader, const char *node)
{
    const struct cluster *cluster = &reader->survey->premises->cluster;
    size_t length = strlen(node);
    while (length > 0 && strchr("0123456789", node[length - 1]))
        length--;
    while (length > 0 && strchr("-_.", node[length - 1]))
        length--;
    const char *stem = arena_copy(reader->survey->arena, node, length);
    bool is_free = length > 0 && names_find(NAMES_OF(cluster->pools.items, cluster->pools.count),
                                            stem) == NO_INDEX;
    return premises_pool_name(reader->survey, is_free ? stem : node);
}

// What tells pools apart. Its texts are interned.
struct likeness {
    int64_t cpus, memory, threads, weight, gres;
    const char *features, *partitions, *gres_text;
};

static bool make_pools(struct slurm_reader *reader, struct error *error)
{
    struct cluster *cluster = &reader->survey->premises->cluster;
    struct intern kinds = {0};
    struct pool pool = {0};
    bool made = true, is_out = false;
    qsort(reader->nodes.items, reader->nodes.count, sizeof *reader->nodes.items, by_name);
    for (const struct slurm_node *node = reader->nodes.items;
         made && node < reader->nodes.items + reader->nodes.count; node++) {
        struct conf_line line = reader->node_lines.items[node->line];
        if (node == reader->nodes.items || node->line != node[-1].line) {
            made = slurm_read_hardware(reader, line, &pool, error);
            is_out = is_out_of_service(reader, line);
        }
        if (!made || is_out)
            continue;
        struct likeness likeness = {
            pool.cpus,        pool.memory,
            pool.threads,     pool.weight,
            node->gres,       intern_text(&reader->texts, pool.features ? pool.features : ""),
            node->partitions, intern_text(&reader->texts, conf_text(line, "Gres", ""))};
        uint32_t number = intern_add(&kinds, &likeness, sizeof likeness);
        if (number == cluster->pools.count) {
            struct pool own = pool;
            own.name = name_for(reader, node->name);
            own.partitions = arena_text(reader->survey->arena, node->partitions);
            made = number < CLUSTER_MAX_POOLS
                       ? slurm_read_gres(reader, node, &own, error)
                       : fail_at(error, line.words->origin,
                                 "a cluster may have at most 10,000 kinds of node");
            cluster_add_pool(cluster, own);
        }
        cluster_add_node(cluster, number, node->name);
    }
    intern_free(&kinds);
    return made && (cluster->nodes.count > 0 ||
                    fail(error, "%s: every node is out of service; remove the State of some",
                         reader->survey->path));
}

bool slurm_conf_read(const struct survey *survey, struct error *error)
{
    struct slurm_reader reader = {
        survey, survey->warnings,
        .conf = {.shelf = survey->shelf, .warnings = survey->warnings, .arena = survey->arena}};
    reader.gres_conf = reader.conf;
    survey->premises->site = arena_zeroed(survey->arena, 1, sizeof(struct site));
    bool read = conf_read(&reader.conf, survey->path, NULL, error) && sort_lines(&reader, error) &&
                slurm_read_settings(&reader, error) && slurm_read_gres_conf(&reader, error) &&
                slurm_read_partitions(&reader, error) && make_pools(&reader, error);
    survey->premises->digest = scramble(reader.conf.digest) ^ reader.gres_conf.digest;
    array_free(&reader.conf.lines);
    array_free(&reader.gres_conf.lines);
    array_free(&reader.node_lines);
    array_free(&reader.nodes);
    intern_free(&reader.names);
    intern_free(&reader.texts);
    intern_free(&reader.gres_links);
    return read;
}
