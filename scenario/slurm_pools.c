// Makes the cluster of the nodes of a slurm.conf that Slurm would use. Nodes that are alike in all
// that matters form a pool. Pools that differ only in partitions or weight are parts of one, and
// share its name.
#include "base/bytes.h"
#include "base/decimal.h"
#include "base/format.h"
#include "base/memory.h"
#include "scenario/slurm.h"

enum { NAMES_SHOWN = 3 };

static bool says_down(const char *state)
{
    static const char *const STATES[] = {"DOWN", "DRAIN", "FAIL", "FUTURE"};
    for (size_t index = 0; index < LENGTH(STATES); index++)
        if (strcasestr(state, STATES[index]))
            return true;
    return false;
}

static bool mark_down_nodes(struct slurm_reader *reader, struct error *error)
{
    bool *listed = memory_zeroed(reader->nodes.count, sizeof *listed);
    bool read = true;
    for (size_t index = 0; read && index < reader->conf.lines.count; index++) {
        struct conf_line line = reader->conf.lines.items[index];
        if (conf_is(line.words, "DownNodes") && says_down(conf_text(line, "State", "DOWN")))
            read = slurm_mark_nodes(reader, line.words, listed, error);
    }
    for (size_t index = 0; index < reader->nodes.count; index++) {
        struct slurm_node *node = &reader->nodes.items[index];
        struct conf_line line = reader->node_lines.items[node->line];
        node->is_down = listed[index] || says_down(conf_text(line, "State", ""));
    }
    free(listed);
    return read;
}

enum use { USE_JOBS, USE_DOWN, USE_NO_PARTITION, USE_CLOSED_PARTITION, USES };

// A file without any partition is a list of nodes, and all of them count.
static enum use use_of(const struct slurm_reader *reader, const struct slurm_node *node)
{
    if (node->is_down)
        return USE_DOWN;
    if (node->is_in_open_partition || reader->survey->premises->site->partition_count == 0)
        return USE_JOBS;
    return *node->partitions ? USE_CLOSED_PARTITION : USE_NO_PARTITION;
}

static void name_unused_nodes(const struct slurm_reader *reader)
{
    static const char *const WHY[USES] = {[USE_DOWN] = "down, drained or future",
                                          [USE_NO_PARTITION] = "in no partition",
                                          [USE_CLOSED_PARTITION] = "in no partition that is up"};
    for (enum use use = USE_JOBS + 1; use < USES; use++) {
        const char *names = "";
        size_t count = 0;
        for (size_t index = 0; index < reader->nodes.count; index++) {
            const struct slurm_node *node = &reader->nodes.items[index];
            if (use_of(reader, node) == use && ++count <= NAMES_SHOWN)
                names = arena_format(reader->survey->arena, "%s%s%s", names, *names ? ", " : "",
                                     node->name);
        }
        if (count > 0)
            warn(reader->warnings, "%s: left out %s that %s %s: %s%s", reader->survey->path,
                 human_count((double)count, "node").text, count == 1 ? "is" : "are", WHY[use],
                 names, count > NAMES_SHOWN ? "..." : "");
    }
}

// The texts of these are interned.
struct hardware {
    int64_t cpus, memory, threads, gres;
    const char *features, *gres_text;
};

struct likeness {
    struct hardware hardware;
    int64_t weight;
    const char *partitions;
};

// Nodes of one hardware whose names differ only in their digits.
struct series {
    struct hardware hardware;
    const char *letters;
};

struct sorter {
    struct slurm_reader *reader;
    struct intern likenesses; // numbered as the pools are
    struct intern series;
    ARRAY(uint32_t) first_pools; // by series
    uint32_t *leaders;           // by pool: an earlier part of the same pool, or itself
};

static const char *letters_of(struct slurm_reader *reader, const char *name)
{
    byte_array letters = {0};
    bytes_put(&letters, "");
    for (; *name; name++)
        if (!is_digit(*name))
            bytes_append(&letters, name, 1);
    const char *interned = intern_text(&reader->texts, letters.items);
    array_free(&letters);
    return interned;
}

static uint32_t first_part_of(const struct sorter *sorter, uint32_t pool)
{
    while (sorter->leaders[pool] != pool)
        pool = sorter->leaders[pool];
    return pool;
}

// Makes this pool a part of the one that has the earlier nodes of the series.
static void join_series(struct sorter *sorter, uint32_t pool, struct series series)
{
    uint32_t number = intern_add(&sorter->series, &series, sizeof series);
    if (number == sorter->first_pools.count)
        array_push(&sorter->first_pools, pool);
    uint32_t one = first_part_of(sorter, sorter->first_pools.items[number]);
    uint32_t other = first_part_of(sorter, pool);
    sorter->leaders[most(one, other)] = (uint32_t)least(one, other);
}

// `pool` has the hardware of the node's line. A new pool is named as its first node, for now.
static bool add_node(struct sorter *sorter, const struct slurm_node *node, struct pool pool,
                     struct error *error)
{
    struct slurm_reader *reader = sorter->reader;
    struct cluster *cluster = &reader->survey->premises->cluster;
    struct conf_line line = reader->node_lines.items[node->line];
    struct hardware hardware = {pool.cpus,
                                pool.memory,
                                pool.threads,
                                node->gres,
                                intern_text(&reader->texts, pool.features ? pool.features : ""),
                                intern_text(&reader->texts, conf_text(line, "Gres", ""))};
    struct likeness likeness = {hardware, pool.weight, node->partitions};
    uint32_t number = intern_add(&sorter->likenesses, &likeness, sizeof likeness);
    if (number == CLUSTER_MAX_POOLS)
        return fail_at(error, line.words->origin,
                       "a cluster may have at most 10,000 kinds of node");
    if (number == cluster->pools.count) {
        pool.name = node->name;
        pool.partitions = arena_text(reader->survey->arena, node->partitions);
        if (!slurm_read_gres(reader, node, &pool, error))
            return false;
        cluster_add_pool(cluster, pool);
        sorter->leaders[number] = number;
    }
    cluster_add_node(cluster, number, node->name);
    join_series(sorter, number, (struct series){hardware, letters_of(reader, node->name)});
    return true;
}

// The node's name without its number, or if another pool has that, with it.
static const char *name_for(const struct survey *survey, const char *node)
{
    const struct cluster *cluster = &survey->premises->cluster;
    size_t length = strlen(node);
    while (length > 0 && is_digit(node[length - 1]))
        length--;
    while (length > 0 && strchr("-_.", node[length - 1]))
        length--;
    const char *stem = arena_copy(survey->arena, node, length);
    bool is_free = length > 0 && names_find(NAMES_OF(cluster->pools.items, cluster->pools.count),
                                            stem) == NO_INDEX;
    return premises_pool_name(survey, is_free ? stem : node);
}

static void name_pools(const struct sorter *sorter)
{
    const struct survey *survey = sorter->reader->survey;
    struct cluster *cluster = &survey->premises->cluster;
    struct pool *pools = cluster->pools.items;
    const char **first_nodes = memory_zeroed(cluster->pools.count, sizeof *first_nodes);
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
        first_nodes[pool] = pools[pool].name;
        pools[pool].name = "";
    }
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
        uint32_t first = first_part_of(sorter, pool);
        pools[pool].name = first == pool ? name_for(survey, first_nodes[pool]) : pools[first].name;
    }
    free(first_nodes);
}

static bool add_nodes(struct sorter *sorter, struct error *error)
{
    const struct slurm_reader *reader = sorter->reader;
    struct pool pool = {0};
    uint32_t line = NO_INDEX;
    for (const struct slurm_node *node = reader->nodes.items;
         node < reader->nodes.items + reader->nodes.count; node++) {
        if (use_of(reader, node) != USE_JOBS)
            continue;
        if (node->line != line &&
            !slurm_read_hardware(reader, reader->node_lines.items[node->line], &pool, error))
            return false;
        line = node->line;
        if (!add_node(sorter, node, pool, error))
            return false;
    }
    name_pools(sorter);
    return true;
}

static void list_node_names(const struct slurm_reader *reader)
{
    struct site *site = reader->survey->premises->site;
    const char **names = arena_zeroed(reader->survey->arena, reader->nodes.count, sizeof *names);
    for (size_t node = 0; node < reader->nodes.count; node++)
        names[node] = reader->nodes.items[node].name;
    site->node_names = names;
    site->node_count = reader->nodes.count;
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const struct slurm_node *)left)->name,
                      ((const struct slurm_node *)right)->name);
}

bool slurm_make_pools(struct slurm_reader *reader, struct error *error)
{
    if (!mark_down_nodes(reader, error))
        return false;
    qsort(reader->nodes.items, reader->nodes.count, sizeof *reader->nodes.items, by_name);
    list_node_names(reader);
    name_unused_nodes(reader);
    struct sorter sorter = {reader, .leaders = memory_zeroed(CLUSTER_MAX_POOLS, sizeof(uint32_t))};
    bool made = add_nodes(&sorter, error);
    intern_free(&sorter.likenesses);
    intern_free(&sorter.series);
    array_free(&sorter.first_pools);
    free(sorter.leaders);
    return made &&
           (reader->survey->premises->cluster.nodes.count > 0 ||
            fail(error,
                 "%s: Slurm would run jobs on none of its nodes; put some that are not down "
                 "in the Nodes of a partition that is up",
                 reader->survey->path));
}
