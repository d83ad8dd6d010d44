#include "sim/audit/allocation_checks.h"

#include "sim/audit/reference.h"

static bool has_right_devices(const struct auditor *auditor, const struct attempt_node *alloc,
                              const struct request *request)
{
    const struct pool *pool = auditor_pool(auditor, alloc->node);
    const struct layout *layout = &request_ext(request)->layout;

    // GPUs that are given for the node as a whole count as those of a single task.
    int64_t tasks = alloc->tasks;
    int64_t gpus_per_task = request->gpus;
    if (layout->gpus_are_per_node || layout->takes_node)
        tasks = 1;
    if (layout->takes_node)
        gpus_per_task = pool_devices(pool) * WHOLE;
    if (gpus_per_task == 0)
        return alloc->device_count == 0;

    int64_t per_device = min_i64(gpus_per_task, WHOLE);
    int64_t total = 0;
    int32_t previous_device = -1;
    for (size_t index = 0; index < alloc->device_count; index++) {
        struct device_alloc held = auditor_device_alloc(auditor, alloc, index);
        if (held.device <= previous_device || held.device >= pool_devices(pool))
            return false;
        if (!layout->takes_node && !reference_device_suits(pool, held.device, request))
            return false;

        // A device serves a whole number of tasks, and each of them at most once.
        if (held.amount <= 0 || held.amount % per_device != 0 || held.amount > tasks * per_device)
            return false;

        previous_device = held.device;
        total += held.amount;
    }
    return total == tasks * gpus_per_task;
}

static enum audit_fault check_node(const struct auditor *auditor, const struct attempt_node *alloc,
                                   const struct request *part)
{
    if (!reference_node_suits(auditor->config->cluster, alloc->node, part))
        return AUDIT_WRONG_NODE;
    if (part->max_per_node && alloc->tasks > part->max_per_node)
        return AUDIT_OVER_MAX_PER_NODE;
    if (!has_right_devices(auditor, alloc, part))
        return AUDIT_WRONG_GPUS;
    return AUDIT_OK;
}

// What an attempt holds in all.
struct allocation_totals {
    int64_t tasks;
    int64_t nodes;
    const struct request *part; // the part of the request that its last allocation serves
};

static int64_t tasks_wanted(const struct request *request, enum strategy strategy,
                            struct allocation_totals held)
{
    if (strategy != STRATEGY_NONE) {
        int64_t bundles = 0;
        for (const struct request *group = request; group; group = request_ext(group)->next_group)
            bundles += group->tasks;
        return bundles;
    }

    if (request_ext(held.part)->layout.node_range == NODE_RANGE_ELASTIC)
        return max_i64(held.nodes, held.part->tasks);
    return held.part->tasks;
}

static bool has_right_node_count(enum strategy strategy, struct allocation_totals held)
{
    int64_t min_nodes = held.part->nodes;
    int64_t max_nodes = request_ext(held.part)->layout.max_nodes;
    if (max_nodes == 0)
        max_nodes = held.part->nodes;

    if (strategy == STRATEGY_STRICT_SPREAD)
        min_nodes = held.tasks;
    if (strategy == STRATEGY_STRICT_PACK)
        max_nodes = 1;

    return held.nodes >= min_nodes && (max_nodes == 0 || held.nodes <= max_nodes);
}

enum audit_fault audit_allocations(const struct auditor *auditor, const struct attempt *attempt,
                                   const struct attempt **last_attempt_on)
{
    const struct request *request = auditor_request(auditor, attempt->job);
    enum strategy strategy = STRATEGY_NONE;
    if (reference_is_bundled(request))
        strategy = (enum strategy)request_ext(request)->strategy;

    struct allocation_totals held = {.part = request};
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);

        // Only bundles can give a job several allocations on one node.
        bool is_repeated = last_attempt_on[alloc->node] == attempt;
        if (alloc->tasks == 0 || (is_repeated && strategy == STRATEGY_NONE))
            return AUDIT_EMPTY_OR_REPEATED_NODE;
        last_attempt_on[alloc->node] = attempt;

        held.part = request_part(request, alloc->part);
        held.tasks += alloc->tasks;
        if (!is_repeated)
            held.nodes++;

        enum audit_fault fault = check_node(auditor, alloc, held.part);
        if (fault != AUDIT_OK)
            return fault;
    }

    if (held.tasks != tasks_wanted(request, strategy, held))
        return AUDIT_WRONG_TASK_COUNT;
    if (!has_right_node_count(strategy, held))
        return AUDIT_WRONG_NODE_COUNT;
    return AUDIT_OK;
}
