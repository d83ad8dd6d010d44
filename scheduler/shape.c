#include "scheduler/shape.h"

#include "base/memory.h"
#include "base/units.h"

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
        if (!pool_suits(pool, request) || !offers_resources(pool, request->resources))
            continue;
        for (int32_t slice = 0; slice < most(pool->slice_count, 1); slice++)
            suits[index] |= (uint8_t)(pool_device_suits(pool, slice, request) << slice);
    }
    const uint8_t *shared = intern_copy(&catalogue->lists, suits, count * sizeof *suits);
    free(suits);
    return shared;
}

struct shape shape_of(struct catalogue *catalogue, const struct request *request)
{
    INVARIANT(request->tasks > 0 && (request->gpus < WHOLE || request->gpus % WHOLE == 0));
    return (struct shape){
        .tasks = request->tasks,
        .nodes = request->nodes,
        .max_per_node = request->max_per_node ? request->max_per_node : COUNT_MAX,
        .cpus = request->cpus,
        .memory = request->memory,
        .gpus = request->gpus,
        .resources = resources_of(catalogue, request),
        .gpu_memory = catalogue->counts_gpu_memory ? request->gpu_memory : 0,
        .suits_pool = suited_pools(catalogue, request),
    };
}
