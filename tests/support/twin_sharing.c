// The twin: "Booking" in docs/simulate/gpus.md. No device is shared while a suitable one is idle.
#include "tests/support/twin_state.h"

bool twin_is_idle_first(const struct pool *pool)
{
    return pool->sharing.mode != SHARING_NONE && !pool->sharing.ignores_idle;
}

bool twin_has_idle_first_pool(const struct twin *twin)
{
    for (int node = 0; node < twin->node_count; node++) {
        if (twin_is_idle_first(node_pool(twin, node)))
            return true;
    }
    return false;
}

static bool is_idle(const struct pool *pool, const struct twin_node *avail, int device)
{
    return avail->gpus[device] == pool_bookable_each(pool);
}

int64_t twin_idle_devices(const struct pool *pool, const struct twin_node *avail)
{
    int64_t idle = 0;
    for (int device = 0; device < TWIN_GPUS; device++) {
        if (is_idle(pool, avail, device))
            idle++;
    }
    return idle;
}

int64_t twin_bookable_gpus(const struct twin_node *avail)
{
    int64_t total = 0;
    for (int device = 0; device < TWIN_GPUS; device++)
        total += avail->gpus[device];
    return total;
}

struct twin_view twin_without_busy_devices(const struct twin *twin, const struct twin_view *view,
                                           const struct request *request)
{
    struct twin_view unshared = *view;
    for (int node = 0; node < twin->node_count; node++) {
        const struct pool *pool = node_pool(twin, node);
        if (!twin_is_idle_first(pool))
            continue;

        // An idle device takes just one piece, since a second would share it with the first.
        struct twin_node *avail = &unshared.nodes[node];
        for (int device = 0; device < TWIN_GPUS; device++)
            avail->gpus[device] =
                is_idle(pool, avail, device) ? request_gpu_per_device(request) : 0;
    }
    return unshared;
}

// The nodes that may get a task, those with the most free GPUs first. There is at most one for
// each task. With `nodes: k`, they are the k that `spread` would choose.
static struct twin_ranking candidate_nodes(const struct twin *twin, const struct twin_view *view,
                                           const struct request *request)
{
    struct twin_view now = twin_free_now(twin);
    struct twin_ranking spread = {0};
    for (int node = 0; node < twin->node_count; node++)
        twin_rank(&spread, node, -twin_gpu_level(twin, &now, node));
    int64_t spread_tasks[TWIN_NODES] = {0};
    twin_divide_tasks(twin, view, &spread, request, spread_tasks);

    struct twin_ranking candidates = {0};
    for (int place = 0; place < spread.count; place++) {
        int node = spread.nodes[place];
        if (twin_slots(twin, view, node, request) == 0)
            continue;
        if (request->nodes && spread_tasks[node] == 0)
            continue;

        twin_rank(&candidates, node, place);
        if (candidates.count == request->tasks)
            break;
    }
    return candidates;
}

// How well a node that has so many of the job's tasks suits one more. Higher is better.
static int64_t node_score(const struct twin *twin, const struct twin_view *view,
                          const struct request *request, int node, int64_t tasks)
{
    // Best is a node where the task would share nothing.
    struct twin_view unshared = twin_without_busy_devices(twin, view, request);
    if (tasks < twin_slots(twin, &unshared, node, request))
        return INT64_MAX;

    // Next is the one with the most idle devices that the earlier tasks have left.
    struct twin_view now = twin_free_now(twin);
    int64_t devices_per_task = request->gpus / request_gpu_per_device(request);
    int64_t idle = twin_idle_devices(node_pool(twin, node), &now.nodes[node]);
    int64_t idle_left = idle - tasks * devices_per_task;
    if (idle_left > 0)
        return INT64_MAX / 2 + idle_left;

    // Last come the others, by what can still be booked.
    return twin_bookable_gpus(&now.nodes[node]) - tasks * request->gpus;
}

void twin_divide_shared(const struct twin *twin, const struct twin_view *view,
                        const struct request *request, int64_t tasks[TWIN_NODES])
{
    struct twin_ranking candidates = candidate_nodes(twin, view, request);
    memset(tasks, 0, TWIN_NODES * sizeof *tasks);

    // With `nodes: k`, each of the k must have a task.
    for (int place = 0; place < request->nodes; place++)
        tasks[candidates.nodes[place]] = 1;

    for (int64_t left = request->tasks - request->nodes; left > 0; left--) {
        int best = 0;
        int64_t best_score = INT64_MIN;
        for (int place = 0; place < candidates.count; place++) {
            int node = candidates.nodes[place];
            if (tasks[node] >= twin_slots(twin, view, node, request))
                continue;

            int64_t score = node_score(twin, view, request, node, tasks[node]);
            if (score > best_score) {
                best = node;
                best_score = score;
            }
        }
        tasks[best]++;
    }
}
