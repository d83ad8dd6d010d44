// A trace tells what a job had in all, and the scheduler needs tasks that each fit a node.
#include "workloads/maker.h"

enum { USUAL_GPUS = 8 };

// In ten-thousandths: of GPUs, or else of CPUs.
static int64_t largest_node(const struct cluster *cluster, bool by_gpus)
{
    int64_t size = 0;
    for (const struct pool *pool = cluster->pools.items;
         pool < cluster->pools.items + cluster->pools.count; pool++)
        size = most(size, !pool->nodes ? 0
                          : by_gpus    ? pool_devices(pool) * WHOLE
                                       : pool->cpus / WHOLE * WHOLE);
    return size ? size : by_gpus ? USUAL_GPUS * WHOLE : AMOUNT_MAX;
}

void draft_split(struct draft *draft, const struct cluster *cluster)
{
    if (draft->given & field_bit(FIELD_TASKS))
        return;
    bool by_gpus = draft_number(draft, FIELD_GPUS, 0) > 0;
    int64_t total = draft_number(draft, by_gpus ? FIELD_GPUS : FIELD_CPUS, 0);
    int64_t size = largest_node(cluster, by_gpus);
    int64_t nodes = draft_number(draft, FIELD_NODES, 1);
    // A node that had only CPUs of a job with GPUs cannot be told from the totals.
    nodes = total ? least(nodes, most(total / WHOLE, 1)) : nodes;
    nodes = most(nodes, (total + size - 1) / size);
    // But they may have been too many for fewer nodes. Those then share the GPUs out, in fractions.
    int64_t cpus = draft_number(draft, FIELD_CPUS, 0);
    nodes = most(nodes, least(draft_number(draft, FIELD_NODES, 1),
                              (cpus - 1) / largest_node(cluster, false) + 1));
    nodes = most(nodes, 1);
    bool is_even = total % (nodes * WHOLE) == 0 || total < nodes * WHOLE || total % WHOLE != 0;
    int64_t tasks = is_even ? nodes : total / WHOLE;
    draft->given &= ~field_bit(FIELD_NODES);
    if (nodes == 1)
        return;
    draft_set_number(draft, FIELD_TASKS, tasks);
    draft_set_number(draft, is_even ? FIELD_MAX_PER_NODE : FIELD_NODES, is_even ? 1 : nodes);
    const enum field amounts[] = {FIELD_CPUS, FIELD_MEMORY, FIELD_GPUS};
    for (size_t index = 0; index < LENGTH(amounts); index++)
        if (draft->given & field_bit(amounts[index]))
            draft->values[amounts[index]].number /= tasks;
}
