#include "scheduler/nodes/shape.h"

#include <string.h>

#include "base/util/memory.h"
#include "base/util/units.h"

void catalogue_init(struct catalogue *catalogue, const struct cluster *cluster,
                    bool counts_gpu_memory)
{
    *catalogue = (struct catalogue){.cluster = cluster, .counts_gpu_memory = counts_gpu_memory};
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        const struct resource *resource = cluster->pools.items[pool].resources;
        for (; resource && resource->name; resource++)
            intern_name(&catalogue->resource_names, resource->name);
    }
    INVARIANT(intern_count(&catalogue->resource_names) <= CLUSTER_MAX_RESOURCES);
}

void catalogue_free(struct catalogue *catalogue)
{
    intern_free(&catalogue->resource_names);
    intern_free(&catalogue->node_names);
    intern_free(&catalogue->lists);
}

static const int64_t *resources_of(struct catalogue *catalogue, const struct request *request)
{
    int64_t amounts[CLUSTER_MAX_RESOURCES];
    size_t count = intern_count(&catalogue->resource_names);
    if (!request->resources || count == 0)
        return NULL;
    for (size_t index = 0; index < count; index++)
        amounts[index] =
            resource_amount(request->resources, intern_at(&catalogue->resource_names, index));
    return intern_copy(&catalogue->lists, amounts, count * sizeof *amounts);
}

// A resource that no pool offers has no place in a room, so it must be caught here.
static bool offers_resources(const struct pool *pool, const struct resource *wanted)
{
    for (; wanted && wanted->name; wanted++)
        if (wanted->amount > resource_amount(pool->resources, wanted->name))
            return false;
    return true;
}

static const uint8_t *suited_pools(struct catalogue *catalogue, const struct request *request)
{
    size_t count = catalogue->cluster->pools.count;
    uint8_t *suits = memory_zeroed(count, sizeof *suits);
    for (size_t index = 0; index < count; index++) {
        const struct pool *pool = &catalogue->cluster->pools.items[index];
        if (pool_suits(pool, request) && offers_resources(pool, request->resources))
            suits[index] = pool_kinds_suiting(pool, request);
    }
    const uint8_t *shared = intern_copy(&catalogue->lists, suits, count * sizeof *suits);
    free(suits);
    return shared;
}

static void mark_nodes(const struct catalogue *catalogue, const char *const *names, uint8_t *suits,
                       uint8_t mark)
{
    for (; names && *names; names++) {
        uint32_t node = intern_find(&catalogue->node_names, *names, strlen(*names));
        if (node != NO_INDEX)
            suits[node] = mark;
    }
}

static const uint8_t *suited_nodes(struct catalogue *catalogue, const struct terms *terms)
{
    size_t count = catalogue->cluster->nodes.count;
    for (size_t node = intern_count(&catalogue->node_names); node < count; node++)
        intern_name(&catalogue->node_names, catalogue->cluster->nodes.items[node].name);
    uint8_t *suits = memory_zeroed(count, sizeof *suits);
    memset(suits, !terms->hosts, count);
    mark_nodes(catalogue, terms->hosts, suits, 1);
    mark_nodes(catalogue, terms->shunned, suits, 0);
    const uint8_t *shared = intern_copy(&catalogue->lists, suits, count);
    free(suits);
    return shared;
}

static const struct intricacy *intricacy_of(struct catalogue *catalogue,
                                            const struct request *request)
{
    const struct terms *terms = request_terms(request);
    if (!request_has_layout(request) && !terms->hosts && !terms->shunned)
        return NULL;
    struct intricacy intricacy;
    memset(&intricacy, 0, sizeof intricacy);
    intricacy.layout = terms->layout;
    intricacy.pools = catalogue->cluster->pools.items;
    intricacy.suits_node = terms->hosts || terms->shunned ? suited_nodes(catalogue, terms) : NULL;
    intricacy.names_hosts = terms->hosts;
    return intern_copy(&catalogue->lists, &intricacy, sizeof intricacy);
}

struct shape shape_of(struct catalogue *catalogue, const struct request *request)
{
    INVARIANT(request->tasks > 0 && (request->gpus < WHOLE || request->gpus % WHOLE == 0));
    const struct terms *terms = request_terms(request);
    return (struct shape){
        .tasks = request->tasks,
        .nodes = request->nodes,
        .most_nodes = terms->layout.most_nodes ? terms->layout.most_nodes : request->nodes,
        .max_per_node = request->max_per_node ? request->max_per_node : COUNT_MAX,
        .cpus = request->cpus,
        .memory = request->memory,
        .gpus = request->gpus,
        .resources = resources_of(catalogue, request),
        .gpu_memory = catalogue->counts_gpu_memory ? request->gpu_memory : 0,
        .suits_pool = suited_pools(catalogue, request),
        .intricacy = intricacy_of(catalogue, request),
        .strategy = (uint8_t)terms->strategy,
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
    struct totals own = {
        times(shape->tasks, shape->cpus / most(layout->cpu_sharers, 1)),
        times(layout->gpus_are_per_node ? most(shape->nodes, 1) : shape->tasks, shape->gpus)};
    struct totals next = shape->next ? shape->next->least : own;
    shape->least =
        shape->next && shape->strategy
            ? (struct totals){times(1, own.cpus + next.cpus), times(1, own.gpus + next.gpus)}
            : (struct totals){least(own.cpus, next.cpus), least(own.gpus, next.gpus)};
}

void shape_forget(struct shape *shape)
{
    for (; shape; shape = shape->next)
        for (struct shape *lesser = shape; lesser; lesser = lesser->memo.lesser)
            array_free(&lesser->memo.roomy);
}
