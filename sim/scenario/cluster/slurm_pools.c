// Makes the cluster of the nodes of a slurm.conf that Slurm would use. Nodes that are alike in all
// that matters form a pool. Pools of the same hardware are parts of one, and share its name.
#include "base/util/bytes.h"
#include "base/util/decimal.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "sim/scenario/cluster/model_names.h"
#include "sim/scenario/cluster/slurm.h"

enum { NAMES_SHOWN = 3 };

// Like nodes report their memory a little differently. Other modules make a larger step than this.
#define MEMORY_TOLERANCE 0.1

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
    if (node->is_in_open_partition ||
        reader->source->cluster_config->slurm_config->partition_count == 0)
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
                names = arena_format(reader->source->arena, "%s%s%s", names, *names ? ", " : "",
                                     node->name);
        }
        if (count > 0)
            warn(reader->warnings, "%s: left out %s that %s %s: %s%s", reader->source->path,
                 human_count((double)count, "node").text, count == 1 ? "is" : "are", WHY[use],
                 names, count > NAMES_SHOWN ? "..." : "");
    }
}

// All that the files say of a node. The texts are interned.
struct likeness {
    int64_t cpus, memory, threads, gres, weight;
    const char *features, *gres_text, *partitions;
};

// Nodes of one hardware whose names differ only in their digits.
struct series {
    uint64_t hardware;
    const char *letters;
    int64_t memory_class; // from 0, among the series that differ in nothing but memory
};

struct part {
    uint32_t leader; // an earlier part of the same pool, or itself
    uint64_t hardware;
};

struct sorter {
    struct slurm_reader *reader;
    struct intern likenesses; // numbered as the pools are
    struct intern series;
    ARRAY(uint32_t) first_pools; // by series
    struct part *parts;          // by pool
};

// This and the next add their terms up, so that the order in the file does not matter.
static uint64_t digest_of_devices(const struct pool *pool)
{
    uint64_t digest = 0;
    for (int32_t device = 0; device < pool_devices(pool); device++) {
        const char *model = pool->kinds ? pool_kind(pool, device)->name : pool->gpu_model;
        digest += mix64_text(1, model ? model : "");
    }
    for (const struct resource *other = pool->resources; other && other->name; other++)
        digest += mix64_text(2, other->name);
    return digest;
}

// Most features tell where a node stands or what is installed on it. But where GPUs have no type,
// and for CPUs always, only a feature tells the model.
static uint64_t digest_of_models(const struct pool *pool)
{
    uint64_t digest = 0;
    char *features = memory_text(pool->features ? pool->features : "");
    char *rest = features;
    for (const char *feature; (feature = strsep(&rest, "|"));)
        if (names_hardware_beyond(feature, pool->gpu_model ? pool->gpu_model : ""))
            digest += mix64_text(3, feature);
    free(features);
    return digest;
}

// All but its memory, which need only be near.
static uint64_t digest_of_hardware(const struct pool *pool)
{
    uint64_t digest = mix64((uint64_t)pool->cpus);
    digest = mix64(digest + (uint64_t)pool->threads);
    return digest + digest_of_devices(pool) + digest_of_models(pool);
}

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
    while (sorter->parts[pool].leader != pool)
        pool = sorter->parts[pool].leader;
    return pool;
}

// The pool of the first node of this node's series, which the node may begin itself.
static uint32_t first_of_series(struct sorter *sorter, uint32_t pool, const char *node)
{
    const struct pool *pools = sorter->reader->source->cluster_config->cluster.pools.items;
    struct series series = {sorter->parts[pool].hardware,
                            .letters = letters_of(sorter->reader, node)};
    for (;; series.memory_class++) {
        uint32_t number = intern_add(&sorter->series, &series, sizeof series);
        if (number == sorter->first_pools.count)
            array_push(&sorter->first_pools, pool);
        uint32_t first = sorter->first_pools.items[number];
        int64_t larger = max_i64(pools[first].memory, pools[pool].memory);
        int64_t smaller = min_i64(pools[first].memory, pools[pool].memory);
        if ((double)(larger - smaller) <= MEMORY_TOLERANCE * (double)larger)
            return first;
    }
}

// Makes this pool a part of the one that has the earlier nodes of the series.
static void join_series(struct sorter *sorter, uint32_t pool, const char *node)
{
    uint32_t one = first_part_of(sorter, first_of_series(sorter, pool, node));
    uint32_t other = first_part_of(sorter, pool);
    sorter->parts[max_i64(one, other)].leader = (uint32_t)min_i64(one, other);
}

// `pool` has the hardware of the node's line. A new pool is named as its first node, for now.
static bool add_node(struct sorter *sorter, const struct slurm_node *node, struct pool pool,
                     struct error *error)
{
    struct slurm_reader *reader = sorter->reader;
    struct cluster *cluster = &reader->source->cluster_config->cluster;
    struct conf_line line = reader->node_lines.items[node->line];
    struct likeness likeness = {pool.cpus,
                                pool.memory,
                                pool.threads,
                                node->gres,
                                pool.weight,
                                intern_text(&reader->texts, pool.features ? pool.features : ""),
                                intern_text(&reader->texts, conf_text(line, "Gres", "")),
                                node->partitions};
    uint32_t number = intern_add(&sorter->likenesses, &likeness, sizeof likeness);
    if (number == CLUSTER_MAX_POOLS)
        return fail_at(error, line.words->origin,
                       "a cluster may have at most 10,000 kinds of node");
    if (number == cluster->pools.count) {
        pool.name = node->name;
        pool.partitions = arena_text(reader->source->arena, node->partitions);
        if (!slurm_read_gres(reader, node, &pool, error))
            return false;
        cluster_add_pool(cluster, pool);
        sorter->parts[number] = (struct part){number, digest_of_hardware(&pool)};
    }
    cluster_add_node(cluster, number, node->name);
    join_series(sorter, number, node->name);
    return true;
}

// The node's name without its number, or if another pool has that, with it.
static const char *name_for(const struct cluster_source *source, const char *node)
{
    const struct cluster *cluster = &source->cluster_config->cluster;
    size_t length = strlen(node);
    while (length > 0 && is_digit(node[length - 1]))
        length--;
    while (length > 0 && strchr("-_.", node[length - 1]))
        length--;
    const char *stem = arena_copy(source->arena, node, length);
    bool is_free = length > 0 && names_find(NAMES_OF(cluster->pools.items, cluster->pools.count),
                                            stem) == NO_INDEX;
    return cluster_config_pool_name(source, is_free ? stem : node);
}

static void name_pools(const struct sorter *sorter)
{
    const struct cluster_source *source = sorter->reader->source;
    struct cluster *cluster = &source->cluster_config->cluster;
    struct pool *pools = cluster->pools.items;
    const char **first_nodes = memory_zeroed(cluster->pools.count, sizeof *first_nodes);
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
        first_nodes[pool] = pools[pool].name;
        pools[pool].name = "";
    }
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++) {
        uint32_t first = first_part_of(sorter, pool);
        pools[pool].name = first == pool ? name_for(source, first_nodes[pool]) : pools[first].name;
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
    struct slurm_config *slurm_config = reader->source->cluster_config->slurm_config;
    const char **names = arena_zeroed(reader->source->arena, reader->nodes.count, sizeof *names);
    for (size_t node = 0; node < reader->nodes.count; node++)
        names[node] = reader->nodes.items[node].name;
    slurm_config->node_names = names;
    slurm_config->node_count = reader->nodes.count;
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
    struct sorter sorter = {reader, .parts = memory_zeroed(CLUSTER_MAX_POOLS, sizeof(struct part))};
    bool made = add_nodes(&sorter, error);
    intern_free(&sorter.likenesses);
    intern_free(&sorter.series);
    array_free(&sorter.first_pools);
    free(sorter.parts);
    return made &&
           (reader->source->cluster_config->cluster.nodes.count > 0 ||
            fail(error,
                 "%s: Slurm would run jobs on none of its nodes; put some that are not down "
                 "in the Nodes of a partition that is up",
                 reader->source->path));
}
