#include "scheduler/nodes/shape.h"

#include <string.h>

#include "base/util/memory.h"
#include "scheduler/pod.h"

// Totals stop here, so that two can be added. It is still more than any cluster has.
#define TOTAL_MAX (INT64_MAX / 2)

static const int64_t *resolve_resources(struct catalog *catalog, const struct request *request)
{
    size_t count = intern_count(&catalog->resource_names);
    bool takes_pod_slot = catalog->pod_slots != NO_INDEX;
    if (count == 0 || (!request->resources && !takes_pod_slot))
        return NULL;

    int64_t amounts[CLUSTER_MAX_RESOURCES + 1];
    for (size_t index = 0; index < count; index++) {
        const char *name = intern_at(&catalog->resource_names, index);
        amounts[index] = resource_amount(request->resources, name);
    }
    if (takes_pod_slot)
        amounts[catalog->pod_slots] = 1;
    return intern_copy(&catalog->lists, amounts, count * sizeof *amounts);
}

// A resource that no pool offers has no number in the catalog, so it must be caught by its name.
static bool offers_resources(const struct pool *pool, const struct resource *wanted)
{
    for (; wanted && wanted->name; wanted++) {
        if (wanted->amount > resource_amount(pool->resources, wanted->name))
            return false;
    }
    return true;
}

static const uint8_t *resolve_pools(struct catalog *catalog, const struct request *request)
{
    size_t count = catalog->cluster->pools.count;
    uint8_t *suits = memory_zeroed(count, sizeof *suits);
    for (size_t index = 0; index < count; index++) {
        const struct pool *pool = &catalog->cluster->pools.items[index];
        if (pool_suits(pool, request) && offers_resources(pool, request->resources))
            suits[index] = pool_kinds_suiting(pool, request);
    }

    const uint8_t *shared = intern_copy(&catalog->lists, suits, count * sizeof *suits);
    free(suits);
    return shared;
}

static void mark_nodes(struct catalog *catalog, const char *const *names, uint8_t *suits, bool mark)
{
    for (; names && *names; names++) {
        uint32_t node = catalog_find_node(catalog, *names);
        if (node != NO_INDEX)
            suits[node] = mark;
    }
}

static void keep_to_pod_nodes(const struct cluster *cluster, const struct pod *pod, uint8_t *suits)
{
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const char *name = cluster->nodes.items[node].name;
        suits[node] &= pod_allows_node(pod, cluster_pool_of(cluster, node), name);
    }
}

static const uint8_t *resolve_nodes(struct catalog *catalog, const struct request_ext *ext)
{
    const struct node_filter *filter = &ext->filter;
    bool pod_filters = ext->pod && pod_names_nodes(ext->pod);
    if (!filter->hosts && !filter->excluded_hosts && !filter->open_nodes && !pod_filters)
        return NULL;

    size_t count = catalog->cluster->nodes.count;
    uint8_t *suits = memory_zeroed(count, sizeof *suits);
    if (filter->hosts)
        mark_nodes(catalog, filter->hosts, suits, true);
    else
        memset(suits, true, count);
    mark_nodes(catalog, filter->excluded_hosts, suits, false);
    for (size_t node = 0; filter->open_nodes && node < count; node++)
        suits[node] &= filter->open_nodes[node];
    if (pod_filters)
        keep_to_pod_nodes(catalog->cluster, ext->pod, suits);

    const uint8_t *shared = intern_copy(&catalog->lists, suits, count);
    free(suits);
    return shared;
}

static const struct node_constraints *resolve_constraints(struct catalog *catalog,
                                                          const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    struct node_constraints constraints = {
        .layout = ext->layout,
        .suits_node = resolve_nodes(catalog, ext),
        .names_hosts = ext->filter.hosts || ext->filter.is_confined,
    };

    if (!request_has_layout(request) && !constraints.suits_node)
        return NULL;

    bool filters_hosts =
        ext->filter.hosts || ext->filter.excluded_hosts || pod_names_nodes(request_pod(request));
    constraints.is_only_reserved = !request_has_layout(request) && !filters_hosts;
    return intern_copy(&catalog->lists, &constraints, sizeof constraints);
}

// Whether the pools that suit the shape lie in several trees of switches.
static bool may_span_trees(const struct catalog *catalog, const struct shape *shape)
{
    uint32_t tree = NO_INDEX;
    for (size_t pool = 0; pool < catalog->cluster->pools.count; pool++) {
        if (!shape->suits_pool[pool] || catalog->cluster->pools.items[pool].nodes == 0)
            continue;

        uint32_t of_pool = catalog->network.tree_of_pool[pool];
        if (of_pool == NO_INDEX || (tree != NO_INDEX && of_pool != tree))
            return true;
        tree = of_pool;
    }
    return false;
}

static bool is_limited_by_switches(const struct catalog *catalog, const struct shape *shape)
{
    if (!network_is_known(&catalog->network))
        return false;

    bool has_max_switches = shape_layout(shape)->max_switches > 0;
    if (shape->fit_method == FIT_BUNDLES)
        return has_max_switches || catalog->network.has_several_trees;

    int64_t most_nodes = shape->max_nodes ? shape->max_nodes : shape->tasks;
    return most_nodes > 1 && (has_max_switches || may_span_trees(catalog, shape));
}

struct shape shape_from_request(struct catalog *catalog, const struct request *request)
{
    INVARIANT(request->tasks > 0);
    INVARIANT(request->gpus < WHOLE || request->gpus % WHOLE == 0);

    const struct request_ext *ext = request_ext(request);
    struct shape shape = {
        .tasks = request->tasks,
        .min_nodes = request->nodes,
        .max_nodes = request->nodes,
        .max_per_node = COUNT_MAX,
        .cpus = request->cpus,
        .memory = request->memory,
        .gpus = request->gpus,
        .resources = resolve_resources(catalog, request),
        .suits_pool = resolve_pools(catalog, request),
        .constraints = resolve_constraints(catalog, request),
        .fit_method = FIT_GANG,
        .strategy = (enum strategy)ext->strategy,
        .request = request,
        .attrs = ext->queue,
        .partition = ext->partition,
    };

    if (ext->layout.max_nodes)
        shape.max_nodes = ext->layout.max_nodes;
    if (request->max_per_node)
        shape.max_per_node = request->max_per_node;
    if (catalog->counts_gpu_memory)
        shape.gpu_memory = request->gpu_memory;
    if (request_is_bundled(request))
        shape.fit_method = FIT_BUNDLES;
    if (is_limited_by_switches(catalog, &shape))
        shape.network = &catalog->network;
    return shape;
}

static int64_t bounded_product(int64_t count, int64_t each)
{
    wide_int product = (wide_int)count * each;
    if (product > TOTAL_MAX)
        return TOTAL_MAX;
    return (int64_t)product;
}

void shape_set_min_total(struct shape *shape)
{
    const struct layout *layout = shape_layout(shape);
    int64_t cpus_per_task = shape_min_cpus(shape);
    int64_t gpu_takers = shape->tasks;
    if (layout->gpus_are_per_node)
        gpu_takers = max_i64(shape->min_nodes, 1);
    struct cpu_gpu_count total = {.cpus = bounded_product(shape->tasks, cpus_per_task),
                                  .gpus = bounded_product(gpu_takers, shape->gpus)};

    // Groups all run, whereas any one alternative is enough.
    if (shape->next_group) {
        total.cpus = min_i64(total.cpus + shape->next_group->min_total.cpus, TOTAL_MAX);
        total.gpus = min_i64(total.gpus + shape->next_group->min_total.gpus, TOTAL_MAX);
    } else if (shape->alternative) {
        total.cpus = min_i64(total.cpus, shape->alternative->min_total.cpus);
        total.gpus = min_i64(total.gpus, shape->alternative->min_total.gpus);
    }
    shape->min_total = total;
}

void shape_free_caches(struct shape *shape)
{
    for (struct shape *part = shape; part; part = shape_next_part(part)) {
        for (struct shape *copy = part; copy; copy = copy->cache.relaxed)
            array_free(&copy->cache.candidates);
    }
}

struct shape shape_copy_part(const struct shape *shape)
{
    struct shape copy = *shape;
    copy.alternative = NULL;
    copy.next_group = NULL;
    copy.job_class = NULL;
    copy.fit_method = FIT_GANG;
    copy.cache = (struct shape_cache){0};
    return copy;
}

struct shape shape_on_any_node(const struct shape *shape, struct node_constraints *storage)
{
    struct shape copy = shape_copy_part(shape);
    if (shape->constraints) {
        *storage = *shape->constraints;
        storage->suits_node = NULL;
        copy.constraints = storage;
    }
    return copy;
}

struct shape shape_with_binding(const struct shape *shape, bool binds_sockets,
                                struct node_constraints *storage)
{
    struct shape copy = shape_copy_part(shape);
    if (shape_binds_sockets(shape) == binds_sockets)
        return copy;

    *storage = (struct node_constraints){0};
    if (shape->constraints)
        *storage = *shape->constraints;
    storage->layout.binds_sockets = binds_sockets;
    storage->is_only_reserved = false;
    copy.constraints = storage;
    return copy;
}
