// Reads the tree of switches from topology.conf, or from the output of `scontrol show topology`.
// The blocks of topology/block are read as racks under one switch.
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

struct topology_reader {
    struct slurm_reader *slurm;
    const char *path;
    const char *first_key; // of the lines that count: SwitchName or BlockName

    // These three are numbered alike. A switch that no line defines comes last.
    ARRAY(struct conf_line) lines;
    struct intern names;
    ARRAY(struct network_switch) switches;
};

static bool add_switch(struct topology_reader *reader, struct conf_line line, struct error *error)
{
    const struct conf_pair *name = &line.pairs[0];
    if (intern_add_text(&reader->names, name->value) < reader->switches.count)
        return fail_at(error, name->origin, "%s=%.80s is defined twice; keep one", name->key,
                       name->value);

    // scontrol, which prints a Level, also lists the nodes that are anywhere below a switch.
    if (conf_find(line, "Nodes") && conf_find(line, "Switches") && !conf_find(line, "Level"))
        return fail_at(error, name->origin,
                       "the switch %.80s has both Nodes and Switches; give its nodes a switch of "
                       "their own",
                       name->value);

    array_push(&reader->lines, line);
    array_push(&reader->switches, (struct network_switch){.name = name->value, .parent = NO_INDEX});
    return true;
}

static bool add_switches(struct topology_reader *reader, struct error *error)
{
    const struct conf_file *file = &reader->slurm->topology;
    for (size_t index = 0; index < file->lines.count; index++) {
        struct conf_line line = file->lines.items[index];
        if (!slurm_check_topology_keys(reader->slurm, line, error))
            return false;

        if (conf_starts_with(line, reader->first_key)) {
            if (!add_switch(reader, line, error))
                return false;
        } else if (conf_find(line, "Nodes") || conf_find(line, "Switches")) {
            return fail_at(error, line.pairs[0].origin,
                           "under this TopologyPlugin, such a line begins with %s",
                           reader->first_key);
        }
    }

    if (reader->switches.count == 0)
        return fail_at(error, ((struct origin){.source = reader->path, .line = 1}),
                       "no line begins with %s; copy the site's topology.conf, or save the output "
                       "of `%s`",
                       reader->first_key, EXPORT_TYPES[EXPORT_TOPOLOGY].command);
    return true;
}

static uint32_t top_of(const struct topology_reader *reader, uint32_t below)
{
    while (reader->switches.items[below].parent != NO_INDEX)
        below = reader->switches.items[below].parent;
    return below;
}

// One name in a line's Switches or Nodes.
struct switch_link {
    uint32_t above; // the switch of that line
    const char *name;
    struct origin origin;
};

typedef ARRAY(struct switch_link) link_array;

// Collects the links under `key`. The Nodes of a line that has Switches are not its own.
static bool collect_links(const struct topology_reader *reader, const char *key, link_array *links,
                          struct error *error)
{
    for (uint32_t above = 0; above < reader->lines.count; above++) {
        struct conf_line line = reader->lines.items[above];
        const struct conf_pair *list = conf_find(line, "Switches");
        if (!list)
            list = conf_find(line, "Nodes");
        if (!list || !conf_key_is(list, key))
            continue;

        name_array names = {0};
        if (!hostlist_expand(list->value, &names, reader->slurm->source->arena, error)) {
            array_free(&names);
            return failed_at(error, list->origin);
        }
        for (size_t index = 0; index < names.count; index++) {
            struct switch_link link = {
                .above = above, .name = names.items[index], .origin = list->origin};
            array_push(links, link);
        }
        array_free(&names);
    }
    return true;
}

// In a fat tree, a switch has several above it. The first of those is its parent here.
static bool attach_switch(struct topology_reader *reader, struct switch_link link,
                          struct error *error)
{
    uint32_t child = intern_find(&reader->names, link.name, strlen(link.name));
    if (child == NO_INDEX)
        return fail_at(error, link.origin,
                       "Switches names %.80s, which no SwitchName line defines; add one",
                       link.name);

    struct network_switch *below = &reader->switches.items[child];
    if (below->parent != NO_INDEX)
        return true;
    if (top_of(reader, link.above) == child)
        return fail_at(error, link.origin,
                       "the switch %.80s would be below itself; list only the switches below each",
                       link.name);

    below->parent = link.above;
    return true;
}

// Keeps two trees connected that have a switch in common.
static void join_trees(struct topology_reader *reader, struct switch_link link)
{
    uint32_t child = intern_find(&reader->names, link.name, strlen(link.name));
    if (reader->switches.items[child].parent == link.above)
        return;

    warn(reader->slurm->warnings,
         "%s: where a switch has several above it, only the first counts for distances",
         reader->path);
    uint32_t top = top_of(reader, link.above);
    uint32_t other_top = top_of(reader, child);
    if (top != other_top)
        reader->switches.items[top].parent = other_top;
}

static bool attach_switches(struct topology_reader *reader, struct error *error)
{
    link_array links = {0};
    bool ok = collect_links(reader, "Switches", &links, error);
    for (size_t index = 0; ok && index < links.count; index++)
        ok = attach_switch(reader, links.items[index], error);
    for (size_t index = 0; ok && index < links.count; index++)
        join_trees(reader, links.items[index]);

    array_free(&links);
    return ok;
}

// Like Slurm, it passes over a name that is no node's.
static void attach_node(const struct topology_reader *reader, struct switch_link link)
{
    uint32_t number = intern_find(&reader->slurm->node_names, link.name, strlen(link.name));
    if (number == NO_INDEX)
        return;

    struct slurm_node *node = &reader->slurm->nodes.items[number];
    if (node->leaf == NO_INDEX)
        node->leaf = link.above;
    else if (node->leaf != link.above)
        warn(reader->slurm->warnings,
             "%s: where a node is on several switches, only the first counts", reader->path);
}

static bool attach_nodes(const struct topology_reader *reader, struct error *error)
{
    link_array links = {0};
    bool ok = collect_links(reader, "Nodes", &links, error);
    for (size_t index = 0; ok && index < links.count; index++)
        attach_node(reader, links.items[index]);

    array_free(&links);
    return ok;
}

static void join_blocks(struct topology_reader *reader)
{
    warn(reader->slurm->warnings,
         "%s: blocks are taken for racks. A job prefers to stay within one, but waits for that "
         "only with --switches; BlockSizes and --segment are not modelled",
         reader->path);

    uint32_t top = (uint32_t)reader->switches.count;
    for (uint32_t block = 0; block < top; block++)
        reader->switches.items[block].parent = top;
    array_push(&reader->switches, (struct network_switch){.name = "top", .parent = NO_INDEX});
}

static bool build_tree(struct topology_reader *reader, bool has_blocks, struct error *error)
{
    if (!add_switches(reader, error))
        return false;
    if (!attach_switches(reader, error))
        return false;
    if (!attach_nodes(reader, error))
        return false;
    if (has_blocks)
        join_blocks(reader);

    const struct cluster_source *source = reader->slurm->source;
    size_t size = reader->switches.count * sizeof *reader->switches.items;
    source->config->cluster.switches = arena_copy(source->arena, reader->switches.items, size);
    source->config->cluster.switch_count = reader->switches.count;
    return true;
}

// Reads the lines of topology.conf, or else of scontrol's output. Sets `path` to NULL if there is
// neither.
static bool read_file(struct slurm_reader *slurm, const char *first_key, const char **path,
                      struct error *error)
{
    slurm->topology.cluster_name = slurm->conf.cluster_name;
    *path = slurm_find_file(slurm, EXPORT_TOPOLOGY_CONF, "topology.conf");
    const char *printed = site_folder_find(slurm->source->config->folder, EXPORT_TOPOLOGY);
    if (*path && !(printed && strcmp(*path, printed) == 0))
        return conf_read(&slurm->topology, *path, error);

    *path = printed;
    if (!printed)
        return true;
    return conf_read_scontrol(&slurm->topology, printed, first_key, error);
}

// Returns the value of TopologyPlugin. Where no file gives the settings, the output of scontrol is
// itself the sign that there is a topology.
static const char *plugin_of(const struct slurm_reader *slurm)
{
    const struct site_folder *folder = slurm->source->config->folder;
    if (!slurm->has_settings && site_folder_find(folder, EXPORT_TOPOLOGY))
        return "topology/tree";
    return conf_text(slurm->settings, "TopologyPlugin", "");
}

static void warn_without_tree(const struct slurm_reader *slurm)
{
    static const char *const UNMODELLED[] = {"TopologyPlugin"};
    slurm_warn_unmodelled(slurm, slurm->settings, NAMES(UNMODELLED));

    const char *path = slurm_find_file(slurm, EXPORT_TOPOLOGY_CONF, "topology.conf");
    if (path)
        warn(slurm->warnings, "%s: it has no effect without TopologyPlugin=topology/tree", path);
}

bool slurm_read_topology(struct slurm_reader *slurm, struct error *error)
{
    static const char *const UNMODELLED[] = {"Dragonfly", "TopoOptional", "SwitchAsNodeRank",
                                             "BlockAsNodeRank"};
    const char *yaml = slurm_file_beside(slurm, "topology.yaml");
    if (yaml)
        warn(slurm->warnings, "%s: it is not read; the output of `%s` is", yaml,
             EXPORT_TYPES[EXPORT_TOPOLOGY].command);

    const char *plugin = plugin_of(slurm);
    bool has_blocks = strcasestr(plugin, "block") != NULL;
    if (!has_blocks && !strcasestr(plugin, "tree")) {
        warn_without_tree(slurm);
        return true;
    }
    struct conf_line parameters = conf_list(slurm->settings, "TopologyParam", slurm->source->arena);
    slurm_warn_unmodelled(slurm, parameters, NAMES(UNMODELLED));

    struct topology_reader reader = {.slurm = slurm,
                                     .first_key = has_blocks ? "BlockName" : "SwitchName"};
    if (!read_file(slurm, reader.first_key, &reader.path, error))
        return false;
    if (!reader.path) {
        warn(slurm->warnings,
             "%s: it has a TopologyPlugin, but the switches are not known; put topology.conf, or "
             "the output of `%s`, in the site's folder",
             slurm->source->path, EXPORT_TYPES[EXPORT_TOPOLOGY].command);
        return true;
    }

    bool ok = build_tree(&reader, has_blocks, error);
    array_free(&reader.lines);
    intern_free(&reader.names);
    array_free(&reader.switches);
    return ok;
}
