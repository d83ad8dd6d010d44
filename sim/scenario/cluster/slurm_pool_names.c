// Decides which parts of a Slurm cluster make up one pool, and names the pools.
//
// Partitions, weights and features may cut one purchase of machines into many parts, which the user
// still thinks of as one pool. Such machines are recognised as a "series": nodes with the same
// hardware, whose names differ only in their digits. Parts that have nodes of one series are
// merged, with a union-find forest. Each pool is then named after its first node.
#include "base/util/bytes.h"
#include "base/util/decimal.h"
#include "base/util/memory.h"
#include "sim/scenario/cluster/hardware_names.h"
#include "sim/scenario/cluster/pools.h"
#include "sim/scenario/cluster/slurm_reader.h"

// Machines of one kind report slightly different amounts of memory. Other memory modules make a
// larger difference than this.
#define MEMORY_TOLERANCE 0.1

// These keep a word from having the same digest in two roles.
enum digest_seed { SEED_GPU_MODEL = 1, SEED_RESOURCE, SEED_FEATURE };

BEGIN_COMPARED_AS_BYTES
struct series_key {
    uint64_t hardware;     // a digest of all but the memory
    uint32_t name_letters; // the node's name without its digits, as a number in `name_letters`
    uint32_t memory_class; // counts from 0 among the series that differ only in their memory
};
END_COMPARED_AS_BYTES

struct pool_part {
    uint32_t parent; // an earlier part of the same pool; or the part itself, if it is the first
    uint64_t hardware;
    const char *first_node;
};

struct part_merger {
    const struct cluster *cluster;
    struct pool_part *parts; // numbered as the cluster's pools are
    struct intern name_letters;
    struct intern series;        // of struct series_key
    ARRAY(uint32_t) first_parts; // by series: the part that has the first node of the series
};

// The terms are added up, so that their order in the file does not matter.
static uint64_t digest_of_gres(const struct pool *pool)
{
    uint64_t digest = 0;
    for (int32_t device = 0; device < pool_devices(pool); device++) {
        const char *model = pool->gpu_model;
        if (pool->kinds)
            model = pool_kind(pool, device)->name;
        if (!model)
            model = "";
        digest += mix64_text(SEED_GPU_MODEL, model);
    }

    if (pool->resources) {
        for (const struct resource *resource = pool->resources; resource->name; resource++)
            digest += mix64_text(SEED_RESOURCE, resource->name);
    }
    return digest;
}

// Most features tell where a node stands or what is installed on it, and those are passed over. But
// only a feature can tell the model of the CPUs, or of GPUs that have no type.
static uint64_t digest_of_hardware_features(const struct pool *pool)
{
    if (!pool->features)
        return 0;

    const char *gpu_model = pool->gpu_model ? pool->gpu_model : "";
    char *features = memory_text(pool->features);
    char *rest = features;
    uint64_t digest = 0;
    while (rest) {
        const char *feature = strsep(&rest, "|");
        if (hardware_name_adds_to(feature, gpu_model))
            digest += mix64_text(SEED_FEATURE, feature);
    }

    free(features);
    return digest;
}

// The memory is left out, because it need only be near. Nodes that come and go are paid for in
// another way than those that stay, so the two are never one pool.
static uint64_t digest_of_hardware(const struct pool *pool)
{
    uint64_t digest = mix64((uint64_t)pool->cpus);
    digest = mix64(digest + (uint64_t)pool->threads);
    digest = mix64(digest + pool->autoscale.is_on);
    return digest + digest_of_gres(pool) + digest_of_hardware_features(pool);
}

static uint32_t intern_name_letters(struct part_merger *merger, const char *name)
{
    byte_array letters = {0};
    bytes_put(&letters, "");
    for (const char *next = name; *next; next++)
        if (!is_digit(*next))
            bytes_append(&letters, next, 1);

    uint32_t number = intern_add_text(&merger->name_letters, letters.items);
    array_free(&letters);
    return number;
}

static bool memory_is_near(const struct pool *one, const struct pool *other)
{
    int64_t larger = max_i64(one->memory, other->memory);
    int64_t smaller = min_i64(one->memory, other->memory);
    return (double)(larger - smaller) <= MEMORY_TOLERANCE * (double)larger;
}

// Returns the part that has the first node of this node's series. If no series so far is near it in
// memory, the node begins a new one.
static uint32_t first_part_of_series(struct part_merger *merger, const struct node *node)
{
    const struct pool *pools = merger->cluster->pools.items;
    struct series_key key = {
        .hardware = merger->parts[node->pool].hardware,
        .name_letters = intern_name_letters(merger, node->name),
    };
    while (true) {
        uint32_t series = intern_add(&merger->series, &key, sizeof key);
        if (series == merger->first_parts.count)
            array_push(&merger->first_parts, node->pool);

        uint32_t first = merger->first_parts.items[series];
        if (memory_is_near(&pools[first], &pools[node->pool]))
            return first;
        key.memory_class++;
    }
}

// Returns the first part of the pool that this part is in.
static uint32_t root_of(const struct pool_part *parts, uint32_t part)
{
    while (parts[part].parent != part)
        part = parts[part].parent;
    return part;
}

static void merge_parts(struct pool_part *parts, uint32_t one, uint32_t other)
{
    uint32_t one_root = root_of(parts, one);
    uint32_t other_root = root_of(parts, other);
    if (one_root < other_root)
        parts[other_root].parent = one_root;
    else
        parts[one_root].parent = other_root;
}

// A pool whose first node is gpu-01 is called `gpu`, or `gpu-01` if another pool has that name.
static const char *name_after_node(const struct cluster_source *source, const char *node)
{
    size_t length = strlen(node);
    while (length > 0 && is_digit(node[length - 1]))
        length--;
    while (length > 0 && strchr("-_.", node[length - 1]))
        length--;

    const char *stem = arena_copy(source->arena, node, length);
    if (length > 0 && pools_find(&source->config->cluster, stem) == NO_INDEX)
        return cluster_source_new_pool_name(source, stem);
    return cluster_source_new_pool_name(source, node);
}

void slurm_name_pools(const struct cluster_source *source)
{
    struct cluster *cluster = &source->config->cluster;
    struct pool *pools = cluster->pools.items;
    struct pool_part *parts = memory_zeroed(cluster->pools.count, sizeof *parts);
    for (uint32_t part = 0; part < cluster->pools.count; part++) {
        parts[part].parent = part;
        parts[part].hardware = digest_of_hardware(&pools[part]);
    }

    struct part_merger merger = {.cluster = cluster, .parts = parts};
    for (size_t index = 0; index < cluster->nodes.count; index++) {
        const struct node *node = &cluster->nodes.items[index];
        if (!parts[node->pool].first_node)
            parts[node->pool].first_node = node->name;
        merge_parts(parts, first_part_of_series(&merger, node), node->pool);
    }

    // A root comes before the other parts of its pool, so it has its name by the time they need it.
    for (uint32_t part = 0; part < cluster->pools.count; part++) {
        INVARIANT(parts[part].first_node != NULL);
        uint32_t root = root_of(parts, part);
        if (root == part)
            pools[part].name = name_after_node(source, parts[part].first_node);
        else
            pools[part].name = pools[root].name;
    }

    intern_free(&merger.name_letters);
    intern_free(&merger.series);
    array_free(&merger.first_parts);
    free(parts);
}
