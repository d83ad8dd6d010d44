#include "scheduler/tres.h"

#include <math.h>
#include <string.h>

const char *const TRES_NAMES[TRES_KINDS] = {
    [TRES_JOBS] = "jobs",       [TRES_SUBMITTED] = "submitted", [TRES_TIME] = "time",
    [TRES_CPUS] = "cpus",       [TRES_MEMORY] = "memory",       [TRES_NODES] = "nodes",
    [TRES_BILLING] = "billing", [TRES_GPUS] = "gpus",           [TRES_RESOURCE] = "resource",
    [TRES_LICENCE] = "licence",
};

bool tres_equal(struct tres a, struct tres b)
{
    if (a.kind != b.kind)
        return false;
    if (!a.name || !b.name)
        return a.name == b.name;
    return strcmp(a.name, b.name) == 0;
}

static double fewest_nodes(const struct request *request)
{
    int64_t nodes = max_i64(request->nodes, 1);
    if (request->max_per_node)
        nodes = max_i64(nodes, (request->tasks - 1) / request->max_per_node + 1);
    return (double)nodes;
}

double request_tres(const struct request *request, struct tres tres)
{
    switch (tres.kind) {
    case TRES_CPUS:
        return request_total(request).cpus;
    case TRES_MEMORY:
        return request_total(request).memory;
    case TRES_NODES:
        return fewest_nodes(request) * WHOLE;
    case TRES_GPUS:
        if (tres.name && (!request->gpu_model || strcmp(request->gpu_model, tres.name) != 0))
            return 0;
        return request_total(request).gpus;
    case TRES_RESOURCE:
        return (double)request->tasks * (double)resource_amount(request->resources, tres.name);
    case TRES_LICENCE:
        return (double)resource_amount(request_ext(request)->queue.licences, tres.name);
    default:
        return WHOLE;
    }
}

struct tres_by_nodes request_tres_by_nodes(const struct request *request, struct tres tres)
{
    const struct layout *layout = &request_ext(request)->layout;
    double tasks = (double)request->tasks;
    double memory_per_cpu = (double)layout->memory_per_cpu / WHOLE;
    struct tres_by_nodes amount = {0};

    if (tres.kind == TRES_NODES && !request_is_bundled(request)) {
        amount.per_node = WHOLE;
    } else if (tres.kind == TRES_GPUS && layout->gpus_are_per_node) {
        if (request_tres(request, tres) > 0)
            amount.per_node = (double)request->gpus;
    } else if (tres.kind == TRES_CPUS) {
        amount.of_tasks = tasks * (double)request->cpus;
        amount.per_node = (double)layout->cpus;
    } else if (tres.kind == TRES_MEMORY) {
        amount.of_tasks =
            tasks * ((double)request->memory + (double)request->cpus * memory_per_cpu);
        amount.per_node = (double)layout->memory + (double)layout->cpus * memory_per_cpu;
    }

    if (amount.per_node == 0)
        amount.of_tasks = request_tres(request, tres);
    return amount;
}

double tres_in_wholes(struct tres tres, double amount)
{
    if (tres.kind == TRES_MEMORY)
        return amount / (double)MIB;
    return amount / (double)WHOLE;
}

double request_billing(const struct request *request, const struct billing *billing)
{
    if (billing->weights.count == 0)
        return request_total(request).cpus;

    // Licences are not on a node, so they are added even where the largest term counts.
    double on_nodes = 0;
    double licences = 0;
    for (size_t index = 0; index < billing->weights.count; index++) {
        struct tres_weight entry = billing->weights.items[index];
        double term = entry.weight * tres_in_wholes(entry.tres, request_tres(request, entry.tres));
        if (entry.tres.kind == TRES_LICENCE)
            licences += term;
        else if (billing->takes_largest)
            on_nodes = fmax(on_nodes, term);
        else
            on_nodes += term;
    }
    return (on_nodes + licences) * WHOLE;
}
