// The twin: idle devices come before shared ones.
#include "tests/support/twin_state.h"

bool shares_idle_first(const struct pool *pool)
{
    return pool->sharing.mode != SHARING_NONE && !pool->sharing.ignores_idle;
}

bool any_shares_idle_first(const struct twin *twin)
{
    for (int node = 0; node < twin->node_count; node++)
        if (shares_idle_first(cluster_pool_of(twin->config->cluster, node)))
            return true;
    return false;
}

int64_t idle_devices(const struct pool *pool, const struct free_node *free)
{
    int64_t idle = 0;
    for (int device = 0; device < TWIN_GPUS; device++)
        idle += free->shares[device] == pool_bookable_each(pool);
    return idle;
}

int64_t all_shares(const struct free_node *free)
{
    int64_t all = 0;
    for (int device = 0; device < TWIN_GPUS; device++)
        all += free->shares[device];
    return all;
}

struct view without_busy_devices(const struct twin *twin, const struct view *view,
                                 const struct request *request)
{
    struct view unshared = *view;
    for (int node = 0; node < twin->node_count; node++) {
        const struct pool *pool = cluster_pool_of(twin->config->cluster, node);
        int64_t *shares = unshared.nodes[node].shares;
        for (int device = 0; shares_idle_first(pool) && device < TWIN_GPUS; device++)
            shares[device] =
                shares[device] == pool_bookable_each(pool) ? request_piece(request) : 0;
    }
    return unshared;
}

// The nodes that may get a task, those with the most free GPUs first.
static struct lineup candidates_of(const struct twin *twin, const struct view *view,
                                   const struct request *request)
{
    struct view now = free_at(twin, NOW);
    struct lineup order = {0};
    for (int node = 0; node < twin->node_count; node++)
        line_up(&order, node, -level_of(twin, &now, node));
    int64_t filled[TWIN_NODES] = {0};
    share_out(twin, view, &order, request, filled);

    struct lineup candidates = {0};
    for (int place = 0; place < order.count && candidates.count < request->tasks; place++) {
        int node = order.nodes[place];
        if (request->nodes ? filled[node] > 0 : slots(twin, view, node, request) > 0)
            line_up(&candidates, node, place);
    }
    return candidates;
}

// How well a node with so many of the job's tasks suits one more. Higher is better.
static int64_t merit(const struct twin *twin, const struct view *view,
                     const struct request *request, int node, int64_t tasks)
{
    struct view unshared = without_busy_devices(twin, view, request);
    if (tasks < slots(twin, &unshared, node, request))
        return INT64_MAX;

    struct view now = free_at(twin, NOW);
    int64_t idle = idle_devices(cluster_pool_of(twin->config->cluster, node), &now.nodes[node]);
    idle -= tasks * (request->gpus / request_piece(request));
    if (idle > 0)
        return INT64_MAX / 2 + idle;
    return all_shares(&now.nodes[node]) - tasks * request->gpus;
}

void share_least_booked(const struct twin *twin, const struct view *view,
                        const struct request *request, int64_t tasks[TWIN_NODES])
{
    struct lineup candidates = candidates_of(twin, view, request);
    memset(tasks, 0, TWIN_NODES * sizeof *tasks);
    for (int place = 0; place < request->nodes; place++)
        tasks[candidates.nodes[place]] = 1;

    for (int64_t left = request->tasks - request->nodes; left > 0; left--) {
        int best = 0;
        int64_t highest = INT64_MIN;
        for (int place = 0; place < candidates.count; place++) {
            int node = candidates.nodes[place];
            int64_t own = merit(twin, view, request, node, tasks[node]);
            if (tasks[node] < slots(twin, view, node, request) && own > highest) {
                best = node;
                highest = own;
            }
        }
        tasks[best]++;
    }
}
