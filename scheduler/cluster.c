#include "scheduler/cluster.h"

#include <string.h>

#include "base/util/units.h"
#include "scheduler/pod.h"

uint32_t cluster_add_pool(struct cluster *cluster, struct pool pool)
{
    pool.number = (uint32_t)cluster->pools.count;
    pool.nodes = 0;
    array_push(&cluster->pools, pool);
    return pool.number;
}

void cluster_add_node(struct cluster *cluster, uint32_t pool, const char *name)
{
    array_push(&cluster->nodes, (struct node){.name = name, .pool = pool, .leaf = NO_INDEX});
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
        total.price_per_hour += pool->nodes * pool_hourly_price(pool);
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
    for (size_t index = 0; index < cluster->pools.count; index++) {
        if (cluster->pools.items[index].sharing.mode != SHARING_NONE)
            return true;
    }
    return false;
}

bool cluster_has_failures(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        if (cluster->pools.items[index].time_to_failure || cluster->pools.items[index].outage_count)
            return true;
    }
    return false;
}

bool cluster_scales(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        if (cluster->pools.items[index].autoscale.is_on)
            return true;
    }
    return false;
}

bool cluster_has_taints(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        if (cluster->pools.items[index].taints)
            return true;
    }
    return false;
}

const struct reservation *cluster_reservation(const struct cluster *cluster, const char *name)
{
    for (size_t index = 0; index < cluster->reservation_count; index++) {
        if (strcmp(cluster->reservations[index].name, name) == 0)
            return &cluster->reservations[index];
    }
    return NULL;
}

void cluster_mark_reserved(const struct cluster *cluster, const struct reservation *reservation,
                           uint8_t *is_reserved)
{
    struct intern hosts = {0};
    for (const char *const *host = reservation->hosts; host && *host; host++)
        intern_add_text(&hosts, *host);

    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const char *name = cluster->nodes.items[node].name;
        const char *pool = cluster_pool_of(cluster, node)->name;
        bool is_in_pool = reservation->pool && strcmp(pool, reservation->pool) == 0;
        if (reservation->has_all_nodes || is_in_pool ||
            intern_find(&hosts, name, strlen(name)) != NO_INDEX)
            is_reserved[node] = true;
    }
    intern_free(&hosts);
}

void cluster_free(struct cluster *cluster)
{
    array_free(&cluster->pools);
    array_free(&cluster->nodes);
    *cluster = (struct cluster){0};
}

double pool_hourly_price(const struct pool *pool)
{
    int64_t lifetime = pool->lifetime != 0 ? pool->lifetime : DEFAULT_LIFETIME;
    return pool->price_per_hour + pool->purchase_price * (double)HOUR / (double)lifetime;
}

bool pool_accepts(const struct pool *pool, const struct device_kind *kind, const char *models)
{
    // A slice is no substitute for a whole GPU.
    if (!pool->accepts || (kind && kind->part < 1))
        return false;
    return lists_meet_in_any_case(pool->accepts, models);
}

static bool model_suits(const struct pool *pool, const struct device_kind *kind,
                        const struct request *request)
{
    const char *model = kind ? kind->name : pool->gpu_model;
    return request_allows_model(request, model) || pool_accepts(pool, kind, request->gpu_model);
}

uint8_t pool_kinds_suiting(const struct pool *pool, const struct request *request)
{
    if (!pool->kinds)
        return model_suits(pool, NULL, request) ? 1 : 0;

    bool uses_mps = request_ext(request)->layout.uses_mps;
    uint8_t kinds = 0;
    for (int32_t index = 0; index < pool->kind_count; index++) {
        const struct device_kind *kind = &pool->kinds[index];
        if (model_suits(pool, kind, request) && !(uses_mps && kind->lacks_mps))
            kinds |= (uint8_t)(1U << index);
    }
    return kinds;
}

bool pool_device_suits(const struct pool *pool, int32_t device, const struct request *request)
{
    unsigned kind = pool->kinds ? pool->kind_of[device] : 0;
    return pool_kinds_suiting(pool, request) & (1U << kind);
}

bool pool_has_model(const struct pool *pool, const struct request *request)
{
    return pool_kinds_suiting(pool, request) != 0;
}

bool pool_suits(const struct pool *pool, const struct request *request)
{
    for (const struct label *wanted = request->labels; wanted && wanted->name; wanted++) {
        if (!label_matches(wanted, pool->labels))
            return false;
    }

    const uint8_t *allowed = request_ext(request)->filter.pools;
    if (allowed && !allowed[pool->number])
        return false;

    bool has_pod_filters = pool->taints || request_ext(request)->pod;
    if (has_pod_filters && !pod_allows_node(request_pod(request), pool, NULL))
        return false;
    return pool_has_model(pool, request);
}

bool pool_suits_some_part(const struct pool *pool, const struct request *request)
{
    for (const struct request *part = request; part; part = request_next_part(part))
        if (pool_suits(pool, part))
            return true;
    return false;
}

// The CPUs that the tasks are given, before any claim to the whole node.
static wide_int cpus_for_tasks(const struct layout *layout, const struct pool *pool, int64_t cpus,
                               int64_t tasks)
{
    wide_int total = (wide_int)tasks * cpus + layout->cpus;
    if (layout->skips_threads)
        total *= max_i64(pool->threads, 1);
    if (!layout->takes_cores)
        return total;

    // Without threads there is little to round. A task may even have a part of a CPU, where a job's
    // CPUs are spread over its GPUs.
    int64_t unit = pool->threads > 1 ? pool->threads * WHOLE : WHOLE / 100;
    return (total + unit - 1) / unit * unit;
}

// `fixed` is the memory that does not depend on the CPUs.
static int64_t memory_with_cpus(const struct layout *layout, wide_int fixed, int64_t cpus)
{
    // A wide division is slow, and most jobs have no memory for each CPU.
    wide_int memory = fixed;
    if (layout->memory_per_cpu)
        memory += (wide_int)cpus * layout->memory_per_cpu / WHOLE;

    if (memory > INT64_MAX)
        return INT64_MAX;
    return (int64_t)memory;
}

struct node_need layout_need(const struct layout *layout, const struct pool *pool, int64_t cpus,
                             int64_t memory, int64_t tasks)
{
    wide_int task_cpus = cpus_for_tasks(layout, pool, cpus, tasks);
    if (task_cpus > pool->cpus)
        return (struct node_need){.cpus = INT64_MAX, .memory = INT64_MAX, .booked_cpus = INT64_MAX};

    wide_int fixed_memory = (wide_int)tasks * memory + layout->memory;
    struct node_need need = {.cpus = (int64_t)task_cpus};
    need.memory = memory_with_cpus(layout, fixed_memory, need.cpus);

    // An exclusive job also gets the memory of the CPUs that it did not ask for, if there is any.
    if (layout->takes_node) {
        need.cpus = pool->cpus;
        int64_t for_all_cpus = memory_with_cpus(layout, fixed_memory, need.cpus);
        need.memory = max_i64(need.memory, min_i64(for_all_cpus, pool->memory));
    }
    if (layout->takes_memory && pool->memory != MEMORY_UNLIMITED)
        need.memory = pool->memory;

    need.booked_cpus = need.cpus;
    if (layout->jobs_per_cpu > 1)
        need.booked_cpus /= layout->jobs_per_cpu;
    return need;
}
