// The twin: "Placement", which is the choice of nodes and devices for a job that fits.
#include "tests/support/twin_state.h"

enum {
    LEVELS_PER_GPU = 20,      // free GPUs are rounded down to a twentieth
    LEVEL_WITH_IDLE = 1000000 // above the level of any node that has no idle device
};

// The idle devices, plus the largest free fraction of a device in use. Where devices are
// oversubscribed, it is all that can still be booked.
static int64_t free_gpus(const struct pool *pool, const struct twin_node *avail)
{
    if (pool_bookable_each(pool) > WHOLE)
        return twin_bookable_gpus(avail);

    int64_t idle = 0;
    int64_t largest_fraction = 0;
    for (int device = 0; device < TWIN_GPUS; device++) {
        if (avail->gpus[device] == WHOLE)
            idle += WHOLE;
        else
            largest_fraction = max_i64(largest_fraction, avail->gpus[device]);
    }
    return idle + largest_fraction;
}

int64_t twin_gpu_level(const struct twin *twin, const struct twin_view *now, int node)
{
    const struct pool *pool = node_pool(twin, node);
    const struct twin_node *avail = &now->nodes[node];
    int64_t level = free_gpus(pool, avail) * LEVELS_PER_GPU / WHOLE;
    if (!twin_has_idle_first_pool(twin))
        return level;

    // In a pool that does not put idle devices first, whatever can be booked is as good as idle.
    if (!twin_is_idle_first(pool))
        return twin_bookable_gpus(avail) > 0 ? LEVEL_WITH_IDLE + level : 0;

    // A node with idle devices counts just those, and has more than any node without.
    int64_t idle = twin_idle_devices(pool, avail);
    return idle > 0 ? LEVEL_WITH_IDLE + idle * LEVELS_PER_GPU : level;
}

// What the placement rule ranks the node by, the lowest first.
static int64_t node_key(const struct twin *twin, const struct twin_view *now, int node, int job)
{
    if (has_rule(twin, POLICY_PLACEMENT, "first-fit"))
        return 0;
    if (has_rule(twin, POLICY_PLACEMENT, "restless")) // a script in test_twin.c
        return -((node + now->nodes[node].cpus / WHOLE + job_request(twin, job)->tasks) % 3);
    if (has_rule(twin, POLICY_PLACEMENT, "best-fit"))
        return twin_gpu_level(twin, now, node);
    if (has_rule(twin, POLICY_PLACEMENT, "random")) {
        uint64_t job_seed = mix64(mix64(twin->config->seed) + twin->sequence[job]);
        return (int64_t)(mix64(job_seed + node) >> 1);
    }
    return -twin_gpu_level(twin, now, node); // spread
}

// What a device with so much booked is ranked by for one more piece, the lowest first.
static int64_t device_key(const struct pool *pool, int64_t booked, int64_t piece)
{
    if (twin_is_idle_first(pool) && booked == 0)
        return INT64_MIN;

    // Devices that the piece would book beyond a whole GPU come last, the least booked first.
    bool overbooks = pool_bookable_each(pool) > WHOLE && booked + piece > WHOLE;
    if (overbooks)
        return booked + 1;

    // Of the others, the one with the least free comes first.
    return -booked - WHOLE;
}

struct twin_part twin_choose_devices(const struct pool *pool, const struct twin_node *allowed,
                                     const struct twin_node *now, const struct request *request,
                                     int64_t tasks)
{
    struct twin_part part = {.tasks = tasks};
    int64_t piece = request_gpu_per_device(request);
    for (int64_t left = tasks * request->gpus; left > 0; left -= piece) {
        int best = 0;
        int64_t best_key = INT64_MAX;
        for (int device = 0; device < TWIN_GPUS; device++) {
            // A task's pieces are on different devices, so none gets more than one for each task.
            int64_t max_pieces = min_i64(twin_device_pieces(pool, allowed, device, request), tasks);
            if (part.shares[device] / piece >= max_pieces)
                continue;

            int64_t booked = pool_bookable_each(pool) - now->gpus[device] + part.shares[device];
            int64_t key = device_key(pool, booked, piece);
            if (key < best_key) {
                best = device;
                best_key = key;
            }
        }
        part.shares[best] += piece;
    }
    return part;
}

void twin_start(struct twin *twin, int job, const struct twin_view *offered)
{
    // A job tries the nodes of its reservations first.
    struct twin_view open = twin_open_to(twin, offered, job);
    struct twin_view preferred = twin_preferred_by(twin, &open, job);
    const struct twin_view *allowed = twin_fits(twin, &preferred, job) ? &preferred : &open;

    const struct request *request = job_request(twin, job);
    struct twin_view now = twin_free_now(twin);
    struct twin_ranking ranking = {0};
    for (int node = 0; node < twin->node_count; node++)
        twin_rank(&ranking, node, node_key(twin, &now, node, job));

    // The placement rule decides only if the job can do without sharing a device.
    int64_t tasks[TWIN_NODES] = {0};
    struct twin_view unshared = twin_without_busy_devices(twin, allowed, request);
    if (!twin_divide_tasks(twin, &unshared, &ranking, request, tasks))
        twin_divide_shared(twin, allowed, request, tasks);

    struct twin_job *record = &twin->jobs[job];
    for (int node = 0; node < twin->node_count; node++)
        record->parts[node] = twin_choose_devices(node_pool(twin, node), &allowed->nodes[node],
                                                  &now.nodes[node], request, tasks[node]);
    record->state = JOB_RUNNING;
    record->start = min_i64(record->start, twin->now);
    record->last_start = twin->now;
    record->attempts++;
    twin->deadline[job] = twin_deadline(twin, job);
}
