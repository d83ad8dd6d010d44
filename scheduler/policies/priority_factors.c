#include "scheduler/policies/priority_factors.h"

#include <math.h>

#include "scheduler/core/preempt_rights.h"

struct highest_priorities highest_priorities_in(const struct accounts *accounts)
{
    struct highest_priorities highest = {0};
    for (size_t index = 0; index < accounts->qos_count; index++)
        highest.of_qos = max_i64(highest.of_qos, accounts->qos[index].priority);
    for (size_t index = 0; index < accounts->association_count; index++) {
        int64_t priority = accounts->associations[index].priority;
        highest.of_associations = max_i64(highest.of_associations, priority);
    }
    return highest;
}

// With one of the NO_NORMAL flags, a factor is the value itself.
static double factor_of(double value, double whole, bool is_raw)
{
    if (is_raw)
        return value;
    return ratio(value, whole);
}

double priority_of_qos(const struct slurm_tuning *tuning, struct highest_priorities highest,
                       const struct qos *qos)
{
    if (!qos)
        return 0;
    double factor = factor_of((double)qos->priority, (double)highest.of_qos, tuning->qos_is_raw);
    return (double)tuning->qos_weight * factor;
}

static double account_factor(const struct policy *policy, struct highest_priorities highest,
                             const struct shape *part)
{
    int64_t priority = association_priority(&policy->accounts, part->accounting.association);
    return factor_of((double)priority, (double)highest.of_associations,
                     policy->slurm.account_is_raw);
}

static double fewest_nodes(const struct request *request)
{
    return request_tres(request, (struct tres){.kind = TRES_NODES}) / WHOLE;
}

// The mean of the job's parts of the cluster's nodes and of its CPUs. Under SMALL_RELATIVE_TO_TIME
// it is the larger of the two, over the job's limit in minutes.
static double size_factor(const struct order_context *context, const struct shape *part)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    double of_nodes = ratio(fewest_nodes(part->request), context->node_count);
    double of_cpus = ratio((double)part->total.cpus, (double)context->users->capacity.cpus);

    double size = (of_nodes + of_cpus) / 2;
    if (tuning->size_is_relative_to_time)
        size = fmax(of_nodes, of_cpus) / fmax((double)part->attrs.limit / MINUTE, 1);
    size = fmin(size, 1);

    if (tuning->favours_small)
        return 1 - size;
    return size;
}

static double devices_of_model(const struct pool *pool, const char *model)
{
    struct request asking = {.gpus = WHOLE, .gpu_model = model};
    double devices = 0;
    for (int32_t device = 0; device < pool_devices(pool); device++) {
        if (pool_device_suits(pool, device, &asking))
            devices++;
    }
    return devices;
}

static double tres_of_node(const struct pool *pool, struct tres tres)
{
    switch (tres.kind) {
    case TRES_CPUS:
        return (double)pool->cpus;
    case TRES_MEMORY:
        return pool->memory == MEMORY_UNLIMITED ? 0 : (double)pool->memory;
    case TRES_NODES:
        return WHOLE;
    case TRES_GPUS:
        return devices_of_model(pool, tres.name) * WHOLE;
    case TRES_RESOURCE:
        return (double)resource_amount(pool->resources, tres.name);
    default:
        return 0;
    }
}

// What the part's partition has in all. It is not for TRES_BILLING.
static double tres_of_partition(const struct cluster *cluster, const struct shape *part,
                                struct tres tres)
{
    if (tres.kind == TRES_LICENCE)
        return (double)resource_amount(cluster->licences, tres.name);

    double total = 0;
    for (size_t number = 0; number < cluster->pools.count; number++) {
        const struct pool *pool = &cluster->pools.items[number];
        if (!part->partition.pools || part->partition.pools[number])
            total += pool->nodes * tres_of_node(pool, tres);
    }
    return total;
}

// What a job would be billed that had the whole partition.
static double billing_of_partition(const struct cluster *cluster, const struct shape *part)
{
    struct billing billing = shape_billing(part);
    if (billing.weights.count == 0)
        return tres_of_partition(cluster, part, (struct tres){.kind = TRES_CPUS});

    double total = 0;
    for (size_t index = 0; index < billing.weights.count; index++) {
        struct tres_weight entry = billing.weights.items[index];
        double amount = tres_of_partition(cluster, part, entry.tres);
        double term = entry.weight * tres_in_wholes(entry.tres, amount) * WHOLE;
        total = billing.takes_largest ? fmax(total, term) : total + term;
    }
    return total;
}

// The request without what --exclusive adds to it, which counts for a job's size but not here.
static struct request as_asked_for(const struct request *request, struct request_ext *storage)
{
    struct request asked = *request;
    *storage = *request_ext(request);
    const struct layout *layout = &storage->layout;
    if (!layout->takes_node)
        return asked;

    double nodes = fewest_nodes(request);
    double tasks = (double)request->tasks;
    double cpus = tasks * (double)request->cpus + nodes * (double)layout->cpus;
    storage->total.memory -= (storage->total.cpus - cpus) / WHOLE * (double)layout->memory_per_cpu;
    storage->total.cpus = cpus;
    storage->total.gpus = (layout->gpus_are_per_node ? nodes : tasks) * (double)request->gpus;

    asked.ext = storage;
    return asked;
}

static double tres_factor(const struct order_context *context, const struct shape *part,
                          struct tres tres)
{
    struct request_ext storage;
    struct request request = as_asked_for(part->request, &storage);

    double amount;
    double total;
    if (tres.kind == TRES_BILLING) {
        struct billing billing = shape_billing(part);
        amount = request_billing(&request, &billing);
        total = billing_of_partition(context->cluster, part);
    } else {
        amount = request_tres(&request, tres);
        total = tres_of_partition(context->cluster, part, tres);
    }
    return factor_of(tres_in_wholes(tres, amount), tres_in_wholes(tres, total),
                     context->policy->slurm.tres_is_raw);
}

double priority_of_part(const struct order_context *context, struct highest_priorities highest,
                        const struct shape *part)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    double points = (double)part->attrs.priority;
    points += (double)tuning->size_weight * size_factor(context, part);
    points += (double)tuning->partition_weight * part->partition.factor;
    points += (double)tuning->account_weight * account_factor(context->policy, highest, part);
    points += priority_of_qos(tuning, highest, part->accounting.qos);

    for (size_t index = 0; index < tuning->tres_weights.count; index++) {
        struct tres_weight entry = tuning->tres_weights.items[index];
        points += entry.weight * tres_factor(context, part, entry.tres);
    }
    return points;
}
