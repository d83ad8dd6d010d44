// Reads gres.conf, and links each of its lines to the nodes that it applies to. slurm_gres.c then
// works out what those lines mean.
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

// Sites often repeat one line for each node. Lines that differ only in their NodeName must count as
// one line, or else each of those nodes would become a part of its own.
struct distinct_lines {
    struct intern digests;
    ARRAY(uint32_t) first_lines; // numbered as the digests are
};

// Returns the number of the first line that says what this one says, whatever its nodes.
static uint32_t first_equal_line(struct distinct_lines *distinct, struct conf_line line,
                                 uint32_t number)
{
    uint64_t digest = 0;
    for (size_t index = 0; index < line.count; index++) {
        const struct conf_pair *pair = &line.pairs[index];
        if (conf_key_is(pair, "NodeName"))
            continue;
        digest = mix64_text(digest, pair->key);
        digest = mix64_text(digest, pair->value);
    }

    uint32_t entry = intern_add(&distinct->digests, &digest, sizeof digest);
    if (entry == distinct->first_lines.count)
        array_push(&distinct->first_lines, number);
    return distinct->first_lines.items[entry];
}

static void link_to_node(struct slurm_reader *reader, size_t node_number, uint32_t line_number)
{
    struct slurm_node *node = &reader->nodes.items[node_number];
    struct gres_link link = {.previous = node->gres_lines, .line = line_number};
    node->gres_lines = intern_add(&reader->gres_links, &link, sizeof link);
}

// A line without NodeName applies to every node. A name that slurm.conf lacks is passed over.
static bool link_to_nodes(struct slurm_reader *reader, struct conf_line line, uint32_t line_number,
                          struct error *error)
{
    const struct conf_pair *list = conf_find(line, "NodeName");
    if (!list) {
        for (size_t node = 0; node < reader->nodes.count; node++)
            link_to_node(reader, node, line_number);
        return true;
    }

    name_array names = {0};
    if (!hostlist_expand(list->value, &names, reader->source->arena, error)) {
        array_free(&names);
        return failed_at(error, list->origin);
    }

    for (size_t index = 0; index < names.count; index++) {
        const char *name = names.items[index];
        uint32_t node = intern_find(&reader->node_names, name, strlen(name));
        if (node != NO_INDEX)
            link_to_node(reader, node, line_number);
    }
    array_free(&names);
    return true;
}

static bool link_lines(struct slurm_reader *reader, const char *path,
                       struct distinct_lines *distinct, struct error *error)
{
    for (uint32_t number = 0; number < reader->gres_conf.lines.count; number++) {
        struct conf_line line = reader->gres_conf.lines.items[number];
        if (conf_find(line, "Cores") || conf_find(line, "CPUs"))
            reader->binds_gpus = true;
        if (conf_find(line, "Links"))
            warn(reader->warnings, "%s: the Links between GPUs are not modelled", path);
        if (!slurm_check_gres_keys(reader, line, error))
            return false;

        // A line without a Name, such as one that only sets AutoDetect, lists no resource.
        if (!conf_find(line, "Name"))
            continue;
        uint32_t first = first_equal_line(distinct, line, number);
        if (!link_to_nodes(reader, line, first, error))
            return false;
    }
    return true;
}

bool slurm_read_gres_conf(struct slurm_reader *reader, struct error *error)
{
    const char *path = slurm_find_file(reader, EXPORT_GRES_CONF, "gres.conf");
    if (!path)
        return true;

    reader->gres_conf.cluster_name = reader->conf.cluster_name;
    if (!conf_read(&reader->gres_conf, path, error))
        return false;

    struct distinct_lines distinct = {0};
    bool ok = link_lines(reader, path, &distinct, error);
    intern_free(&distinct.digests);
    array_free(&distinct.first_lines);
    return ok;
}
