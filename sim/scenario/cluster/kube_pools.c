// Sorts Nodes into pools and their parts.
#include "base/util/format.h"
#include "sim/scenario/cluster/cluster_limits.h"
#include "sim/scenario/cluster/kube_nodes.h"
#include "workloads/model/value.h"

// A label that has another value on each of more nodes than this only identifies them. On fewer, it
// may well be a zone or a rack.
enum { MIN_IDENTIFIED_NODES = 32 };

// Machines of one type have slightly different amounts of memory left by their firmware.
#define MEMORY_TOLERANCE 0.02

// The pointers are to interned copies.
BEGIN_COMPARED_AS_BYTES
struct part_key {
    const char *pool_name;
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    int64_t gpu_memory;
    int64_t pods;
    const char *gpu_model;
    const char *taints;
    const struct resource *resources;
    const struct label *labels;
};
END_COMPARED_AS_BYTES

struct label_use {
    size_t nodes;
    size_t values;
};

struct pool_maker {
    const struct kube_nodes *nodes;
    const struct cluster_source *source;
    struct cluster *cluster;

    struct intern label_names;
    ARRAY(struct label_use) label_uses; // by name
    ARRAY(struct label) labels;         // of the node at hand
    struct intern label_lists;

    struct intern parts;                    // of struct part_key, numbered as the cluster's pools
    ARRAY(const struct kube_node *) firsts; // by part: its first node
};

static struct label_use *use_of(struct pool_maker *maker, const char *name)
{
    uint32_t number = intern_add_text(&maker->label_names, name);
    if (number == maker->label_uses.count)
        array_push(&maker->label_uses, (struct label_use){0});
    return &maker->label_uses.items[number];
}

static bool identifies_nodes(const struct label_use *use)
{
    return use->nodes > MIN_IDENTIFIED_NODES && use->values == use->nodes;
}

static void count_labels(struct pool_maker *maker, struct unmodelled *unmodelled)
{
    struct intern seen = {0};
    for (size_t index = 0; index < maker->nodes->nodes.count; index++) {
        const struct label *label = maker->nodes->nodes.items[index].pool.labels;
        for (; label && label->name; label++) {
            struct label_use *use = use_of(maker, label->name);
            size_t seen_before = intern_count(&seen);
            use->nodes++;
            if (intern_add(&seen, label, sizeof *label) == seen_before)
                use->values++;
        }
    }
    intern_free(&seen);

    for (size_t index = 0; index < maker->label_uses.count; index++)
        if (identifies_nodes(&maker->label_uses.items[index]))
            unmodelled_count(unmodelled, "node", maker->label_uses.items[index].nodes,
                             "the label %.100s differs on every node, and is left out",
                             (const char *)intern_at(&maker->label_names, index));
}

static const struct label *labels_to_keep(struct pool_maker *maker, const struct label *labels)
{
    maker->labels.count = 0;
    for (const struct label *label = labels; label && label->name; label++)
        if (!identifies_nodes(use_of(maker, label->name)))
            array_push(&maker->labels, *label);

    array_push(&maker->labels, (struct label){0});
    return intern_copy(&maker->label_lists, maker->labels.items,
                       maker->labels.count * sizeof(struct label));
}

static bool share_a_pool(const struct kube_node *a, const struct kube_node *b)
{
    double gap = (double)llabs(a->pool.memory - b->pool.memory);
    return a->pool_name == b->pool_name && a->pool.cpus == b->pool.cpus &&
           a->pool.gpus == b->pool.gpus && a->pool.gpu_model == b->pool.gpu_model &&
           a->pool.taints == b->pool.taints && gap <= MEMORY_TOLERANCE * (double)a->pool.memory;
}

// What sets a node apart from the first that would have the same name for its pool.
static struct phrase difference_from(const struct pool *first, const struct pool *pool)
{
    if (pool->gpus != first->gpus)
        return phrase_of("%dgpu", pool->gpus);
    if (pool->cpus != first->cpus)
        return phrase_of("%.0fcpu", (double)pool->cpus / WHOLE);
    if (pool->taints != first->taints)
        return phrase_of(pool->taints ? "tainted" : "untainted");
    if (pool->gpu_model != first->gpu_model)
        return phrase_of("%s", pool->gpu_model ? pool->gpu_model : "unlabelled");
    return phrase_of("%.0fgib", (double)pool->memory / (1024 * MIB));
}

static const char *name_part(const struct pool_maker *maker, const struct kube_node *node)
{
    const struct kube_node *namesake = NULL;
    for (size_t part = 0; part < maker->firsts.count; part++) {
        const struct kube_node *first = maker->firsts.items[part];
        if (share_a_pool(first, node))
            return maker->cluster->pools.items[part].name;
        if (!namesake && first->pool_name == node->pool_name)
            namesake = first;
    }

    const char *name = node->pool_name;
    if (namesake)
        name = arena_format(maker->source->arena, "%s-%s", name,
                            difference_from(&namesake->pool, &node->pool).text);
    return cluster_source_new_pool_name(maker->source, name);
}

static const char *copy_text(struct arena *arena, const char *text)
{
    return text ? arena_text(arena, text) : NULL;
}

// The cluster outlives the list of nodes, so it gets copies of all that they point to.
static void add_part(struct pool_maker *maker, const struct kube_node *node,
                     const struct label *kept_labels)
{
    struct arena *arena = maker->source->arena;
    struct pool pool = node->pool;
    pool.name = name_part(maker, node);
    pool.gpu_model = copy_text(arena, pool.gpu_model);
    pool.taints = copy_text(arena, pool.taints);

    size_t count = labels_count(kept_labels);
    struct label *labels = arena_zeroed(arena, count + 1, sizeof *labels);
    for (size_t index = 0; index < count; index++)
        labels[index] = (struct label){.name = arena_text(arena, kept_labels[index].name),
                                       .value = arena_text(arena, kept_labels[index].value)};
    pool.labels = count > 0 ? labels : NULL;

    count = resources_count(pool.resources);
    struct resource *resources = arena_zeroed(arena, count + 1, sizeof *resources);
    for (size_t index = 0; index < count; index++)
        resources[index] = (struct resource){.name = arena_text(arena, pool.resources[index].name),
                                             .amount = pool.resources[index].amount};
    pool.resources = count > 0 ? resources : NULL;

    cluster_add_pool(maker->cluster, pool);
    array_push(&maker->firsts, node);
}

static bool add_node(struct pool_maker *maker, const struct kube_node *node, struct error *error)
{
    const struct pool *pool = &node->pool;
    struct part_key key = {
        .pool_name = node->pool_name,
        .cpus = pool->cpus,
        .memory = pool->memory,
        .gpus = pool->gpus,
        .gpu_memory = pool->gpu_memory,
        .pods = pool->pods,
        .gpu_model = pool->gpu_model,
        .taints = pool->taints,
        .resources = pool->resources,
        .labels = labels_to_keep(maker, pool->labels),
    };
    uint32_t part = intern_add(&maker->parts, &key, sizeof key);
    if (part == CLUSTER_MAX_POOLS)
        return fail_at(error, node->origin, "a cluster may have at most 10,000 kinds of node");

    if (part == maker->cluster->pools.count)
        add_part(maker, node, key.labels);
    cluster_add_node(maker->cluster, part, arena_text(maker->source->arena, node->name));
    return true;
}

bool kube_nodes_make_pools(const struct kube_nodes *nodes, const struct cluster_source *source,
                           struct unmodelled *unmodelled, struct error *error)
{
    struct pool_maker maker = {
        .nodes = nodes, .source = source, .cluster = &source->config->cluster};
    count_labels(&maker, unmodelled);
    if (nodes->has_nvidia_gpus && nodes->nodes_with_other_gpus > 0)
        unmodelled_count(unmodelled, "node", nodes->nodes_with_other_gpus,
                         "GPUs of other makers are not told from NVIDIA's, so only selectors and "
                         "taints keep a pod to its own");

    struct cluster_size size = {0};
    bool ok = true;
    for (size_t index = 0; ok && index < nodes->nodes.count; index++) {
        const struct kube_node *node = &nodes->nodes.items[index];
        ok = cluster_limits_add(&size, 1, &node->pool, node->origin, error) &&
             add_node(&maker, node, error);
    }

    intern_free(&maker.label_names);
    array_free(&maker.label_uses);
    array_free(&maker.labels);
    intern_free(&maker.label_lists);
    intern_free(&maker.parts);
    array_free(&maker.firsts);
    return ok;
}
