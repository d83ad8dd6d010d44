// The twin: what is free, whether a job fits it, and how a job's tasks are divided among nodes.
#include "tests/support/twin_state.h"

static int64_t licences_per_task(const struct request *request)
{
    return resource_amount(request->resources, TWIN_RESOURCE);
}

void twin_subtract(struct twin_node *avail, const struct request *request,
                   const struct twin_part *part)
{
    avail->cpus -= part->tasks * request->cpus;
    avail->memory -= part->tasks * request->memory;
    avail->licences -= part->tasks * licences_per_task(request);
    if (!request->gpus)
        return;

    for (int device = 0; device < TWIN_GPUS; device++) {
        int64_t pieces = part->shares[device] / request_gpu_per_device(request);
        avail->gpus[device] -= part->shares[device];
        avail->gpu_memory[device] -= pieces * request->gpu_memory;
    }
}

void twin_keep_min(struct twin_node *avail, const struct twin_node *other)
{
    avail->cpus = min_i64(avail->cpus, other->cpus);
    avail->memory = min_i64(avail->memory, other->memory);
    avail->licences = min_i64(avail->licences, other->licences);
    for (int device = 0; device < TWIN_GPUS; device++) {
        avail->gpus[device] = min_i64(avail->gpus[device], other->gpus[device]);
        avail->gpu_memory[device] = min_i64(avail->gpu_memory[device], other->gpu_memory[device]);
    }
}

static struct twin_node empty_node(const struct twin *twin, const struct pool *pool)
{
    struct twin_node avail = {
        .cpus = pool->cpus,
        .memory = pool->memory,
        .licences = resource_amount(pool->resources, TWIN_RESOURCE),
    };
    for (int device = 0; device < pool_devices(pool); device++) {
        int64_t memory = pool_device_memory(pool, device);
        bool is_bounded = memory && has_rule(twin, POLICY_GPU_MEMORY, "respect");
        avail.gpus[device] = pool_bookable_each(pool);
        avail.gpu_memory[device] = is_bounded ? memory : MEMORY_UNLIMITED;
    }
    return avail;
}

struct twin_view twin_empty_cluster(const struct twin *twin)
{
    struct twin_view view = {0};
    for (int node = 0; node < twin->node_count; node++)
        view.nodes[node] = empty_node(twin, node_pool(twin, node));
    return view;
}

static int64_t planned_end(const struct twin *twin, int job)
{
    return twin->jobs[job].last_start + planned_duration(twin, job);
}

static bool runs_past(const struct twin *twin, int job, int64_t time)
{
    return job_is(twin, job, JOB_RUNNING) && planned_end(twin, job) > time;
}

struct twin_view twin_free_at(const struct twin *twin, int64_t time)
{
    struct twin_view view = twin_empty_cluster(twin);
    for (int node = 0; node < twin->node_count; node++)
        view.nodes[node].is_down = twin->is_down[node];

    for (int job = 0; job < twin->job_count; job++) {
        if (!runs_past(twin, job, time))
            continue;
        for (int node = 0; node < twin->node_count; node++)
            twin_subtract(&view.nodes[node], job_request(twin, job), &twin->jobs[job].parts[node]);
    }
    return view;
}

struct twin_view twin_free_now(const struct twin *twin)
{
    // A job with a limit of 0 is planned to end now, but it holds its nodes until the pass is over.
    return twin_free_at(twin, INT64_MIN);
}

int64_t twin_next_planned_end(const struct twin *twin, int64_t after)
{
    int64_t next = NEVER;
    for (int job = 0; job < twin->job_count; job++) {
        if (runs_past(twin, job, after))
            next = min_i64(next, planned_end(twin, job));
    }
    return next;
}

int64_t twin_device_pieces(const struct pool *pool, const struct twin_node *avail, int device,
                           const struct request *request)
{
    if (!pool_device_suits(pool, device, request))
        return 0;

    int64_t pieces = avail->gpus[device] / request_gpu_per_device(request);
    if (request->gpu_memory)
        pieces = min_i64(pieces, avail->gpu_memory[device] / request->gpu_memory);
    return pieces;
}

// Takes one task's pieces, each from another device, and first from those that have the most.
// Returns false if too few devices have any left.
static bool take_pieces_for_task(int64_t pieces[TWIN_GPUS], const struct request *request)
{
    bool is_used[TWIN_GPUS] = {0};
    for (int64_t wanted = request->gpus; wanted > 0; wanted -= WHOLE) {
        int best = 0;
        int64_t max_pieces = 0;
        for (int device = 0; device < TWIN_GPUS; device++) {
            if (!is_used[device] && pieces[device] > max_pieces) {
                best = device;
                max_pieces = pieces[device];
            }
        }
        if (max_pieces == 0)
            return false;

        is_used[best] = true;
        pieces[best]--;
    }
    return true;
}

// Hands out devices to one task after another, and counts how many tasks get theirs.
static int64_t gpu_slots(const struct pool *pool, const struct twin_node *avail,
                         const struct request *request)
{
    int64_t pieces[TWIN_GPUS];
    for (int device = 0; device < TWIN_GPUS; device++)
        pieces[device] = twin_device_pieces(pool, avail, device, request);

    int64_t tasks = 0;
    while (take_pieces_for_task(pieces, request))
        tasks++;
    return tasks;
}

int64_t twin_slots(const struct twin *twin, const struct twin_view *view, int node,
                   const struct request *request)
{
    const struct pool *pool = node_pool(twin, node);
    const struct twin_node *avail = &view->nodes[node];
    if (avail->is_down || !pool_suits(pool, request))
        return 0;

    int64_t slots = request->max_per_node ? request->max_per_node : COUNT_MAX;
    int64_t licences = licences_per_task(request);
    if (request->cpus)
        slots = min_i64(slots, avail->cpus / request->cpus);
    if (request->memory)
        slots = min_i64(slots, avail->memory / request->memory);
    if (request->gpus)
        slots = min_i64(slots, gpu_slots(pool, avail, request));
    if (licences)
        slots = min_i64(slots, avail->licences / licences);
    return slots;
}

void twin_rank(struct twin_ranking *ranking, int node, int64_t key)
{
    int place = ranking->count;
    while (place > 0 && ranking->keys[place - 1] > key) {
        ranking->nodes[place] = ranking->nodes[place - 1];
        ranking->keys[place] = ranking->keys[place - 1];
        place--;
    }
    ranking->nodes[place] = node;
    ranking->keys[place] = key;
    ranking->count++;
}

// Of the first `length` nodes of the ranking, those that the job would use, in the same order: all
// that have a slot, or with `nodes: k` the k that have the most. There may be fewer than k.
static struct twin_ranking usable_nodes(const struct twin *twin, const struct twin_view *view,
                                        const struct twin_ranking *ranking, int length,
                                        const struct request *request)
{
    // This ranks places in `ranking`, not nodes.
    struct twin_ranking by_slots = {0};
    for (int place = 0; place < length; place++) {
        int64_t slots = twin_slots(twin, view, ranking->nodes[place], request);
        if (slots > 0)
            twin_rank(&by_slots, place, -slots);
    }
    if (request->nodes)
        by_slots.count = (int)min_i64(by_slots.count, request->nodes);

    struct twin_ranking usable = {0};
    for (int index = 0; index < by_slots.count; index++) {
        int place = by_slots.nodes[index];
        twin_rank(&usable, ranking->nodes[place], place);
    }
    return usable;
}

// Fills the first `length` nodes of the ranking in turn. Returns whether they hold the job.
static bool fill_nodes(const struct twin *twin, const struct twin_view *view,
                       const struct twin_ranking *ranking, int length,
                       const struct request *request, int64_t tasks[TWIN_NODES])
{
    struct twin_ranking usable = usable_nodes(twin, view, ranking, length, request);
    if (request->nodes > usable.count || request->nodes > request->tasks)
        return false;

    memset(tasks, 0, TWIN_NODES * sizeof *tasks);
    int64_t left = request->tasks;
    for (int place = 0; place < usable.count; place++) {
        // With `nodes: k`, a task is left for each later node.
        int64_t for_later_nodes = request->nodes ? usable.count - 1 - place : 0;
        int node = usable.nodes[place];
        tasks[node] = min_i64(twin_slots(twin, view, node, request), left - for_later_nodes);
        left -= tasks[node];
    }
    return left == 0;
}

bool twin_divide_tasks(const struct twin *twin, const struct twin_view *view,
                       const struct twin_ranking *ranking, const struct request *request,
                       int64_t tasks[TWIN_NODES])
{
    for (int length = 1; length <= ranking->count; length++) {
        if (fill_nodes(twin, view, ranking, length, request, tasks))
            return true;
    }
    return false;
}

bool twin_fits(const struct twin *twin, const struct twin_view *view, int job)
{
    struct twin_ranking all = {0};
    for (int node = 0; node < twin->node_count; node++)
        twin_rank(&all, node, 0);

    int64_t tasks[TWIN_NODES];
    struct twin_view open = twin_open_to(twin, view, job);
    return fill_nodes(twin, &open, &all, all.count, job_request(twin, job), tasks);
}
