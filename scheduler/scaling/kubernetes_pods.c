// Puts the pods of one job on one node.
#include "scheduler/scaling/kubernetes_state.h"

int64_t kubernetes_pods_fitting(const struct pods *job, const struct node_avail *avail)
{
    const struct shape *part = job->part;
    int64_t further_nodes = max_i64(part->min_nodes - job->nodes_used - 1, 0);
    int64_t most = min_i64(job->tasks - further_nodes, part->max_per_node);
    int64_t fitting = min_i64(avail_slots_up_to(avail, part, most), most);

    int64_t nodes_left = part->max_nodes - job->nodes_used;
    if (part->max_nodes > 0 && fitting * nodes_left < job->tasks)
        return 0;
    return fitting;
}

const struct node_alloc *kubernetes_put_pods(struct cluster_autoscaler *state, struct pods *job,
                                             int64_t tasks, struct node_avail *avail)
{
    if (state->move_count == state->moves.count)
        array_push(&state->moves, (struct allocation){0});
    struct allocation *move = &state->moves.items[state->move_count++];

    allocation_begin(move, 1, devices_max_count(job->part, tasks, avail));
    const struct node_alloc *alloc = allocation_add(move, job->part, tasks, avail, avail);
    avail_take(avail, alloc);

    job->tasks -= tasks;
    job->nodes_used++;
    return alloc;
}
