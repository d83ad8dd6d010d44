#include "sim/audit/fitting.h"

#include "sim/audit/reference.h"

// One request, tried on one node.
struct node_fit {
    const struct request *request;
    const struct pool *pool;
    const struct audit_node *node;
    bool counts_gpu_memory;
};

// How many tasks could each book their part of this device.
static int64_t device_slots(const struct node_fit *fit, int32_t number)
{
    const struct request *request = fit->request;
    const struct audit_device *device = &fit->node->devices[number];
    int64_t per_task = reference_gpus_per_device(request);
    if (device->free < per_task || !reference_device_suits(fit->pool, number, request))
        return 0;

    int64_t slots = device->free / per_task;
    int64_t memory = reference_device_memory(fit->pool, number);
    if (!fit->counts_gpu_memory || memory == 0 || request->gpu_memory == 0)
        return slots;

    wide_int free_memory = memory - device->used_memory;
    if (free_memory < 0)
        return 0;
    return min_i64(slots, (int64_t)(free_memory / request->gpu_memory));
}

static bool has_gpus(const struct node_fit *fit, int64_t tasks)
{
    const struct request *request = fit->request;
    if (request->gpus == 0)
        return true;
    if (request_ext(request)->layout.gpus_are_per_node)
        tasks = 1;
    if (fit->node->free_gpus / tasks < request->gpus)
        return false;

    // A task's devices are distinct, so a device serves each task at most once.
    int64_t devices_per_task = request->gpus / reference_gpus_per_device(request);
    int64_t lacking = tasks * devices_per_task;
    for (int32_t device = 0; device < pool_devices(fit->pool); device++) {
        lacking -= min_i64(device_slots(fit, device), tasks);
        if (lacking <= 0)
            return true;
    }
    return false;
}

static bool has_resources(const struct node_fit *fit, int64_t tasks)
{
    for (const struct resource *wanted = fit->request->resources; wanted && wanted->name;
         wanted++) {
        const int64_t *available = audit_node_resource(fit->node, fit->pool, wanted->name);
        if (!available || *available / wanted->amount < tasks)
            return false;
    }
    return true;
}

static bool all_devices_are_idle(const struct node_fit *fit)
{
    for (int32_t device = 0; device < pool_devices(fit->pool); device++)
        if (fit->node->devices[device].job_count != 0)
            return false;
    return true;
}

static bool has_room(const struct node_fit *fit, int64_t tasks)
{
    if (!has_gpus(fit, tasks))
        return false;

    struct reference_need need = reference_need(fit->request, fit->pool, tasks);
    if (need.exceeds_node || need.booked_cpus > fit->node->free_cpus)
        return false;
    if (need.memory > fit->node->free_memory)
        return false;

    if (request_ext(fit->request)->layout.takes_node && !all_devices_are_idle(fit))
        return false;
    return has_resources(fit, tasks);
}

// How many of the job's tasks the node has room for, or 0 if that is less than `min_slots`.
static int64_t node_slots(const struct node_fit *fit, int64_t min_slots)
{
    int64_t max_slots = fit->request->tasks;
    if (fit->request->max_per_node)
        max_slots = min_i64(max_slots, fit->request->max_per_node);
    if (fit->node->is_down || min_slots > max_slots || !has_room(fit, min_slots))
        return 0;

    // Bisect. The node has room for `min_slots` throughout, and not for more than `max_slots`.
    while (min_slots < max_slots) {
        int64_t middle = (min_slots + max_slots + 1) / 2;
        if (has_room(fit, middle))
            min_slots = middle;
        else
            max_slots = middle - 1;
    }
    return min_slots;
}

// Lists in the auditor's `slots` those of each node that has any. Returns how many nodes have.
static size_t list_slots(struct auditor *auditor, const struct audit_node *nodes,
                         const struct request *request)
{
    const struct cluster *cluster = auditor->config->cluster;
    struct node_fit fit = {
        .request = request,
        .counts_gpu_memory = policy_respects_gpu_memory(auditor->config->policy),
    };

    size_t count = 0;
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        fit.pool = cluster_pool_of(cluster, node);
        fit.node = &nodes[node];

        // If only the last node is left, it must hold the whole job. That spares a bisection at
        // every question on an SWF machine, which is one node with very many CPUs.
        bool must_hold_all = count == 0 && node + 1 == cluster->nodes.count;
        int64_t slots = node_slots(&fit, must_hold_all ? request->tasks : 1);
        if (slots > 0 && reference_node_suits(cluster, node, request)) {
            auditor->slots[count] = slots;
            count++;
        }
    }
    return count;
}

static int compare_descending(const void *left, const void *right)
{
    return compare_i64(*(const int64_t *)right, *(const int64_t *)left);
}

// Whether the request fits as it is, without turning to its alternatives.
static bool part_fits(struct auditor *auditor, const struct audit_node *nodes,
                      const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    if (ext->refusal)
        return false;

    // Each of the nodes that the job insists on must get at least one task.
    size_t node_count = list_slots(auditor, nodes, request);
    if (request->nodes > (int64_t)node_count || request->nodes > request->tasks)
        return false;

    // A job that may use only so many nodes is best served by those with the most slots.
    int64_t max_nodes = ext->layout.max_nodes ? ext->layout.max_nodes : request->nodes;
    if (max_nodes) {
        qsort(auditor->slots, node_count, sizeof *auditor->slots, compare_descending);
        node_count = (size_t)min_i64(max_nodes, (int64_t)node_count);
    }

    int64_t slots = 0;
    for (size_t index = 0; index < node_count; index++)
        slots += auditor->slots[index];
    return slots >= request->tasks;
}

bool audit_fits(struct auditor *auditor, const struct audit_node *nodes,
                const struct request *request)
{
    for (const struct request *part = request; part; part = request_ext(part)->alternative)
        if (part_fits(auditor, nodes, part))
            return true;
    return false;
}
