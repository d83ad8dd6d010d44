#include "scheduler/nodes/shape.h"

#include <string.h>

#include "base/util/memory.h"
#include "base/util/units.h"

void catalog_init(struct catalog *catalog, const struct cluster *cluster, bool counts_gpu_memory)
{
    *catalog = (struct catalog){.cluster = cluster, .counts_gpu_memory = counts_gpu_memory};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        const struct resource *resource = cluster->pools.items[pool].resources;
        for (; resource && resource->name; resource++)
            intern_name(&catalog->resource_names, resource->name);
    }
    INVARIANT(intern_count(&catalog->resource_names) <= CLUSTER_MAX_RESOURCES);
}

void catalog_free(struct catalog *catalog)
{
    intern_free(&catalog->resource_names);
    intern_free(&catalog->node_names);
    intern_free(&catalog->lists);
}

static const int64_t *resources_of(struct catalog *catalog, const struct request *request)
{
    int64_t amounts[CLUSTER_MAX_RESOURCES];
    size_t count = intern_count(&catalog->resource_names);
    if (!request->resources || count == 0)
        return NULL;
    for (size_t index = 0; index < count; index++)
        amounts[index] =
            resource_amount(request->resources, intern_at(&catalog->resource_names, index));
    return intern_copy(&catalog->lists, amounts, count * sizeof *amounts);
}

// A resource that no pool offers has no place in a room, so it must be caught here.
static bool offers_resources(const struct pool *pool, const struct resource *wanted)
{
    for (; wanted && wanted->name; wanted++)
        if (wanted->amount > resource_amount(pool->resources, wanted->name))
            return false;
    return true;
}

static const uint8_t *suited_pools(struct catalog *catalog, const struct request *request)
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

static void mark_nodes(const struct catalog *catalog, const char *const *names, uint8_t *suits,
                       uint8_t mark)
{
    for (; names && *names; names++) {
        uint32_t node = intern_find(&catalog->node_names, *names, strlen(*names));
        if (node != NO_INDEX)
            suits[node] = mark;
    }
}

static const uint8_t *suited_nodes(struct catalog *catalog, const struct request_ext *ext)
{
    size_t count = catalog->cluster->nodes.count;
    for (size_t node = intern_count(&catalog->node_names); node < count; node++)
        intern_name(&catalog->node_names, catalog->cluster->nodes.items[node].name);
    uint8_t *suits = memory_zeroed(count, sizeof *suits);
    memset(suits, !ext->filter.hosts, count);
    mark_nodes(catalog, ext->filter.hosts, suits, 1);
    mark_nodes(catalog, ext->filter.excluded_hosts, suits, 0);
    const uint8_t *shared = intern_copy(&catalog->lists, suits, count);
    free(suits);
    return shared;
}

static const struct constraints *constraints_of(struct catalog *catalog,
                                                const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    if (!request_has_layout(request) && !ext->filter.hosts && !ext->filter.excluded_hosts)
        return NULL;
    struct constraints constraints;
    memset(&constraints, 0, sizeof constraints);
    constraints.layout = ext->layout;
    constraints.pools = catalog->cluster->pools.items;
    constraints.suits_node =
        ext->filter.hosts || ext->filter.excluded_hosts ? suited_nodes(catalog, ext) : NULL;
    constraints.names_hosts = ext->filter.hosts;
    return intern_copy(&catalog->lists, &constraints, sizeof constraints);
}

struct shape shape_of(struct catalog *catalog, const struct request *request)
{
    INVARIANT(request->tasks > 0 && (request->gpus < WHOLE || request->gpus % WHOLE == 0));
    const struct request_ext *ext = request_ext(request);
    return (struct shape){
        .tasks = request->tasks,
        .nodes = request->nodes,
        .max_nodes = ext->layout.max_nodes ? ext->layout.max_nodes : request->nodes,
        .max_per_node = request->max_per_node ? request->max_per_node : COUNT_MAX,
        .cpus = request->cpus,
        .memory = request->memory,
        .gpus = request->gpus,
        .resources = resources_of(catalog, request),
        .gpu_memory = catalog->counts_gpu_memory ? request->gpu_memory : 0,
        .suits_pool = suited_pools(catalog, request),
        .constraints = constraints_of(catalog, request),
        .strategy = (uint8_t)ext->strategy,
        .is_bundled = request_is_bundled(request),
    };
}

// Small enough that two can be added, and still more than any cluster has.
static int64_t times(int64_t count, int64_t each)
{
    wide_int product = (wide_int)count * each;
    return product > INT64_MAX / 2 ? INT64_MAX / 2 : (int64_t)product;
}

void shape_total(struct shape *shape)
{
    const struct layout *layout = shape_layout(shape);
    struct cpu_gpu_count own = {
        times(shape->tasks, shape->cpus / max_i64(layout->cpu_sharers, 1)),
        times(layout->gpus_are_per_node ? max_i64(shape->nodes, 1) : shape->tasks, shape->gpus)};
    struct cpu_gpu_count next = shape->next ? shape->next->least : own;
    shape->least =
        shape->next && shape->strategy
            ? (struct cpu_gpu_count){times(1, own.cpus + next.cpus), times(1, own.gpus + next.gpus)}
            : (struct cpu_gpu_count){min_i64(own.cpus, next.cpus), min_i64(own.gpus, next.gpus)};
}

void shape_forget(struct shape *shape)
{
    for (; shape; shape = shape->next)
        for (struct shape *lesser = shape; lesser; lesser = lesser->memo.lesser)
            array_free(&lesser->memo.roomy);
}
