// Makes the cluster out of the nodes of a slurm.conf on which Slurm would run jobs. The nodes are
// sorted by name, and those with an equal `struct slurm_node_spec` form one `struct pool`.
// slurm_pool_names.c then decides which of those are parts of one pool.
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/sort.h"
#include "sim/scenario/cluster/slurm_reader.h"

enum node_use { NODE_RUNS_JOBS, NODE_IS_DOWN, NODE_HAS_NO_PARTITION, NODE_HAS_CLOSED_PARTITIONS };

static bool state_is_down(const char *state)
{
    static const char *const DOWN_STATES[] = {"DOWN", "DRAIN", "FAIL", "FUTURE"};
    for (size_t index = 0; index < LENGTH(DOWN_STATES); index++)
        if (strcasestr(state, DOWN_STATES[index]))
            return true;
    return false;
}

static bool mark_down_nodes_lines(const struct slurm_reader *reader, bool *marks,
                                  struct error *error)
{
    for (size_t index = 0; index < reader->conf.lines.count; index++) {
        struct conf_line line = reader->conf.lines.items[index];
        if (!conf_starts_with(line, "DownNodes") ||
            !state_is_down(conf_text(line, "State", "DOWN")))
            continue;
        if (!slurm_mark_nodes(reader, &line.pairs[0], marks, error))
            return false;
    }
    return true;
}

// Sets each node's `is_down`.
static bool find_down_nodes(struct slurm_reader *reader, struct error *error)
{
    bool *is_listed = memory_zeroed(reader->nodes.count, sizeof *is_listed);
    bool ok = mark_down_nodes_lines(reader, is_listed, error);

    for (size_t index = 0; index < reader->nodes.count; index++) {
        struct slurm_node *node = &reader->nodes.items[index];
        const char *state = conf_text(reader->node_lines.items[node->line], "State", "");
        node->is_down = is_listed[index] || state_is_down(state);
    }
    free(is_listed);
    return ok;
}

static enum node_use use_of(const struct slurm_reader *reader, const struct slurm_node *node)
{
    if (node->is_down)
        return NODE_IS_DOWN;

    // A file without any partition is taken as a list of nodes, all of which count.
    if (node->is_in_open_partition || reader->slurm->partition_count == 0)
        return NODE_RUNS_JOBS;
    if (*node->partitions)
        return NODE_HAS_CLOSED_PARTITIONS;
    return NODE_HAS_NO_PARTITION;
}

// Warns of the nodes with this use, if there are any. `reason` completes "nodes that are".
static void warn_of_unused_nodes(const struct slurm_reader *reader, enum node_use use,
                                 const char *reason)
{
    struct name_sample names = {0};
    for (size_t index = 0; index < reader->nodes.count; index++) {
        const struct slurm_node *node = &reader->nodes.items[index];
        if (use_of(reader, node) == use)
            name_sample_add(&names, node->name, reader->source->arena);
    }
    if (names.count == 0)
        return;

    const char *verb = names.count == 1 ? "is" : "are";
    warn(reader->warnings, "%s: left out %s that %s %s: %s", reader->source->path,
         human_count((double)names.count, "node").text, verb, reason, names.text);
}

static void warn_of_unconnected_nodes(const struct slurm_reader *reader)
{
    const struct cluster *cluster = &reader->source->config->cluster;
    if (cluster->switch_count == 0)
        return;

    struct name_sample names = {0};
    for (size_t index = 0; index < cluster->nodes.count; index++) {
        const struct node *node = &cluster->nodes.items[index];
        if (node->leaf == NO_INDEX)
            name_sample_add(&names, node->name, reader->source->arena);
    }
    if (names.count > 0)
        warn(reader->warnings,
             "%s: nodes that are on no switch of the topology (%s) run only jobs of one node",
             reader->source->path, names.text);
}

// Adds the pool of a spec that has not been seen before. Its name is left empty.
static bool add_pool(const struct slurm_reader *reader, const struct slurm_node_spec *spec,
                     const struct slurm_node *first_node, struct error *error)
{
    struct cluster *cluster = &reader->source->config->cluster;
    if (cluster->pools.count == CLUSTER_MAX_POOLS)
        return fail_at(error, reader->node_lines.items[first_node->line].pairs[0].origin,
                       "a cluster may have at most 10,000 kinds of node");

    // The spec's texts are copied, because the interned ones are freed with the reader.
    struct arena *arena = reader->source->arena;
    struct pool pool = {
        .name = "",
        .cpus = spec->cpus,
        .memory = spec->memory,
        .threads = spec->threads,
        .weight = spec->weight,
        .partitions = arena_text(arena, spec->partitions),
    };
    if (spec->power.scales)
        pool.autoscale =
            (struct autoscale){.is_on = true, .idle = spec->power.idle, .boot = spec->power.boot};
    if (spec->features)
        pool.features = arena_text(arena, spec->features);
    if (!slurm_read_gres(reader, spec, first_node, &pool, error))
        return false;

    cluster_add_pool(cluster, pool);
    return true;
}

// `specs` interns the specs, which are thereby numbered as their pools are.
static bool add_nodes(struct slurm_reader *reader, struct intern *specs, struct error *error)
{
    struct cluster *cluster = &reader->source->config->cluster;
    struct slurm_node_spec spec = {0};
    uint32_t line_of_spec = NO_INDEX;
    for (size_t index = 0; index < reader->nodes.count; index++) {
        const struct slurm_node *node = &reader->nodes.items[index];
        if (use_of(reader, node) != NODE_RUNS_JOBS)
            continue;

        // The nodes of one line mostly follow each other, and then that line is read only once.
        if (node->line != line_of_spec) {
            if (!slurm_read_hardware(reader, reader->node_lines.items[node->line], &spec, error))
                return false;
            line_of_spec = node->line;
        }
        spec.gres_lines = node->gres_lines;
        spec.partitions = node->partitions;
        spec.bound_gres = node->bound_gres;
        spec.power = node->power;

        uint32_t pool = intern_add(specs, &spec, sizeof spec);
        if (pool == cluster->pools.count && !add_pool(reader, &spec, node, error))
            return false;
        cluster_add_node(cluster, pool, node->name);
        cluster->nodes.items[cluster->nodes.count - 1].leaf = node->leaf;
    }
    return true;
}

// The config keeps the name of every node, also of those that are left out of the cluster.
static void keep_node_names(const struct slurm_reader *reader)
{
    const char **names = arena_zeroed(reader->source->arena, reader->nodes.count, sizeof *names);
    for (size_t node = 0; node < reader->nodes.count; node++)
        names[node] = reader->nodes.items[node].name;

    reader->slurm->node_names = names;
    reader->slurm->node_count = reader->nodes.count;
}

// Numbers within names are compared by value, so that n2 comes before n10.
static int compare_node_names(const void *left, const void *right)
{
    const struct slurm_node *left_node = left;
    const struct slurm_node *right_node = right;
    return strverscmp(left_node->name, right_node->name);
}

bool slurm_make_pools(struct slurm_reader *reader, struct error *error)
{
    if (!find_down_nodes(reader, error))
        return false;

    array_sort(&reader->nodes, compare_node_names);
    keep_node_names(reader);
    warn_of_unused_nodes(reader, NODE_IS_DOWN, "down, drained or future");
    warn_of_unused_nodes(reader, NODE_HAS_NO_PARTITION, "in no partition");
    warn_of_unused_nodes(reader, NODE_HAS_CLOSED_PARTITIONS, "in no partition that is up");

    struct intern specs = {0};
    bool ok = add_nodes(reader, &specs, error);
    intern_free(&specs);
    if (!ok)
        return false;

    if (reader->source->config->cluster.nodes.count == 0)
        return fail(error,
                    "%s: Slurm would run jobs on none of its nodes; put some that are not down "
                    "in the Nodes of a partition that is up",
                    reader->source->path);

    warn_of_unconnected_nodes(reader);
    slurm_name_pools(reader->source);
    return true;
}
