#include "scheduler/cluster.h"

#include "base/util/units.h"

uint32_t cluster_add_pool(struct cluster *cluster, struct pool pool)
{
    pool.number = (uint32_t)cluster->pools.count;
    pool.nodes = 0;
    array_push(&cluster->pools, pool);
    return pool.number;
}

void cluster_add_node(struct cluster *cluster, uint32_t pool, const char *name)
{
    array_push(&cluster->nodes, (struct node){name, pool});
    cluster->pools.items[pool].nodes++;
}

struct capacity cluster_capacity(const struct cluster *cluster)
{
    struct capacity total = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        total.cpus += pool->nodes * pool->cpus;
        total.gpus += pool->nodes * WHOLE * pool->gpus;
        total.devices += pool->nodes * WHOLE * pool_devices(pool);
        total.bookable += pool->nodes * pool_bookable(pool);
        total.price_per_hour += pool->nodes * pool->price_per_hour;
        if (pool->memory != MEMORY_UNLIMITED)
            total.memory += pool->nodes * (double)pool->memory;
    }
    return total;
}

int32_t cluster_max_devices_per_node(const struct cluster *cluster)
{
    int64_t devices = 0;
    for (size_t index = 0; index < cluster->pools.count; index++)
        devices = max_i64(devices, pool_devices(&cluster->pools.items[index]));
    return (int32_t)devices;
}

bool cluster_has_sharing(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (cluster->pools.items[index].sharing.mode != SHARING_NONE)
            return true;
    return false;
}

bool cluster_has_failures(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (cluster->pools.items[index].time_to_failure || cluster->pools.items[index].outage_count)
            return true;
    return false;
}

void cluster_free(struct cluster *cluster)
{
    array_free(&cluster->pools);
    array_free(&cluster->nodes);
    *cluster = (struct cluster){0};
}

uint8_t pool_kinds_suiting(const struct pool *pool, const struct request *request)
{
    uint8_t kinds = !pool->kinds && request_allows_model(request, pool->gpu_model);
    for (int32_t kind = 0; pool->kinds && kind < pool->kind_count; kind++)
        if (request_allows_model(request, pool->kinds[kind].name) &&
            !(pool->kinds[kind].lacks_mps && request_ext(request)->layout.uses_mps))
            kinds |= (uint8_t)(1U << kind);
    return kinds;
}

bool pool_device_suits(const struct pool *pool, int32_t device, const struct request *request)
{
    return pool_kinds_suiting(pool, request) >> (pool->kinds ? pool->kind_of[device] : 0) & 1;
}

bool pool_has_model(const struct pool *pool, const struct request *request)
{
    return pool_kinds_suiting(pool, request);
}

bool pool_suits(const struct pool *pool, const struct request *request)
{
    for (const struct label *wanted = request->labels; wanted && wanted->name; wanted++)
        if (!label_matches(wanted, pool->labels))
            return false;
    const uint8_t *allowed = request_ext(request)->filter.pools;
    return (!allowed || allowed[pool->number]) && pool_has_model(pool, request);
}

static int64_t saturated(wide_int amount)
{
    return amount > INT64_MAX ? INT64_MAX : (int64_t)amount;
}

// A wide division is slow, and most jobs have no memory for each CPU.
static int64_t memory_with(const struct layout *layout, wide_int own, int64_t cpus)
{
    return saturated(layout->memory_per_cpu ? own + (wide_int)cpus * layout->memory_per_cpu / WHOLE
                                            : own);
}

struct need layout_need(const struct layout *layout, const struct pool *pool, int64_t cpus,
                        int64_t memory, int64_t tasks)
{
    wide_int all_cpus = (wide_int)tasks * cpus + layout->cpus;
    if (layout->skips_threads)
        all_cpus *= max_i64(pool->threads, 1);
    // A task may have a part of a CPU, where a job's CPUs are spread over its GPUs.
    int64_t grain = pool->threads > 1 ? pool->threads * WHOLE : WHOLE / 100;
    if (layout->takes_cores)
        all_cpus = (all_cpus + grain - 1) / grain * grain;
    if (all_cpus > pool->cpus)
        return (struct need){INT64_MAX, INT64_MAX, INT64_MAX};
    struct need need = {layout->takes_node ? pool->cpus : (int64_t)all_cpus, 0, 0};
    wide_int own = (wide_int)tasks * memory + layout->memory;
    need.memory = memory_with(layout, own, (int64_t)all_cpus);
    if (layout->takes_node)
        need.memory =
            max_i64(need.memory, min_i64(memory_with(layout, own, need.cpus), pool->memory));
    if (layout->takes_memory && pool->memory != MEMORY_UNLIMITED)
        need.memory = pool->memory;
    need.booked_cpus = layout->cpu_sharers > 1 ? need.cpus / layout->cpu_sharers : need.cpus;
    return need;
}
