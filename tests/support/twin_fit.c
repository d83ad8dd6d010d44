// The twin: what fits, and where it goes.
#include "tests/support/twin_state.h"

void take(struct free_node *node, const struct request *request, const struct twin_part *part)
{
    node->cpus -= part->tasks * request->cpus;
    node->memory -= part->tasks * request->memory;
    node->licences -= part->tasks * resource_amount(request->resources, TWIN_RESOURCE);
    for (int device = 0; request->gpus && device < TWIN_GPUS; device++) {
        node->shares[device] -= part->shares[device];
        node->gpu_memory[device] -=
            part->shares[device] / request_piece(request) * request->gpu_memory;
    }
}

void keep_lesser(struct free_node *room, const struct free_node *other)
{
    room->cpus = min_i64(room->cpus, other->cpus);
    room->memory = min_i64(room->memory, other->memory);
    room->licences = min_i64(room->licences, other->licences);
    for (int device = 0; device < TWIN_GPUS; device++) {
        room->shares[device] = min_i64(room->shares[device], other->shares[device]);
        room->gpu_memory[device] = min_i64(room->gpu_memory[device], other->gpu_memory[device]);
    }
}

struct view free_at(const struct twin *twin, int64_t time)
{
    struct view view = {0};
    for (int node = 0; node < twin->node_count; node++) {
        const struct pool *pool = cluster_pool_of(twin->config->cluster, node);
        struct free_node *free = &view.nodes[node];
        *free = (struct free_node){twin->is_down[node], pool->cpus, pool->memory,
                                   .licences = resource_amount(pool->resources, TWIN_RESOURCE)};
        for (int device = 0; device < pool_devices(pool); device++) {
            int64_t memory = pool_device_memory(pool, device);
            free->shares[device] = pool_bookable_each(pool);
            free->gpu_memory[device] =
                memory && follows(twin, POLICY_GPU_MEMORY, "respect") ? memory : MEMORY_UNLIMITED;
        }
        for (int job = 0; job < twin->job_count; job++)
            if (is_in(twin, job, JOB_RUNNING) &&
                twin->jobs[job].last_start + planned(twin, job) > time)
                take(free, request_of(twin, job), &twin->jobs[job].parts[node]);
    }
    return view;
}

static int64_t pieces_on(const struct pool *pool, const struct free_node *free, int device,
                         const struct request *request)
{
    int64_t pieces = free->shares[device] / request_piece(request);
    if (request->gpu_memory)
        pieces = min_i64(pieces, free->gpu_memory[device] / request->gpu_memory);
    return pool_device_suits(pool, device, request) ? pieces : 0;
}

// Hands out a task's worth of distinct devices, the roomiest first, for as long as that goes.
static int64_t gpu_slots(const struct pool *pool, const struct free_node *free,
                         const struct request *request)
{
    int64_t pieces[TWIN_GPUS];
    for (int device = 0; device < TWIN_GPUS; device++)
        pieces[device] = pieces_on(pool, free, device, request);
    for (int64_t tasks = 0;; tasks++) {
        bool used[TWIN_GPUS] = {0};
        for (int64_t left = request->gpus; left > 0; left -= WHOLE) {
            int best = -1;
            for (int device = 0; device < TWIN_GPUS; device++)
                if (!used[device] && pieces[device] > (best < 0 ? 0 : pieces[best]))
                    best = device;
            if (best < 0)
                return tasks;
            used[best] = true;
            pieces[best]--;
        }
    }
}

int64_t slots(const struct twin *twin, const struct view *view, int node,
              const struct request *request)
{
    const struct pool *pool = cluster_pool_of(twin->config->cluster, node);
    const struct free_node *free = &view->nodes[node];
    int64_t licences = resource_amount(request->resources, TWIN_RESOURCE);
    int64_t count = request->max_per_node ? request->max_per_node : COUNT_MAX;
    count = request->cpus ? min_i64(count, free->cpus / request->cpus) : count;
    count = request->memory ? min_i64(count, free->memory / request->memory) : count;
    count = request->gpus ? min_i64(count, gpu_slots(pool, free, request)) : count;
    count = licences ? min_i64(count, free->licences / licences) : count;
    return pool_suits(pool, request) && !free->is_down ? count : 0;
}

void line_up(struct lineup *lineup, int node, int64_t key)
{
    int place = lineup->count++;
    for (; place > 0 && lineup->keys[place - 1] > key; place--) {
        lineup->nodes[place] = lineup->nodes[place - 1];
        lineup->keys[place] = lineup->keys[place - 1];
    }
    lineup->nodes[place] = node;
    lineup->keys[place] = key;
}

// Shares the tasks over the first `length` nodes of `order`, if they can hold the job.
static bool share_over(const struct twin *twin, const struct view *view, const struct lineup *order,
                       int length, const struct request *request, int64_t tasks[TWIN_NODES])
{
    struct lineup largest = {0};
    for (int place = 0; place < length; place++)
        if (slots(twin, view, order->nodes[place], request) > 0)
            line_up(&largest, place, -slots(twin, view, order->nodes[place], request));
    int count = request->nodes ? (int)request->nodes : largest.count;
    if (count > largest.count || request->nodes > request->tasks)
        return false;
    struct lineup chosen = {0};
    for (int index = 0; index < count; index++)
        line_up(&chosen, order->nodes[largest.nodes[index]], largest.nodes[index]);
    int64_t left = request->tasks;
    memset(tasks, 0, TWIN_NODES * sizeof *tasks);
    for (int index = 0; index < count; index++) {
        int node = chosen.nodes[index];
        int64_t for_later = request->nodes ? count - 1 - index : 0;
        tasks[node] = min_i64(slots(twin, view, node, request), left - for_later);
        left -= tasks[node];
    }
    return left == 0;
}

bool share_out(const struct twin *twin, const struct view *view, const struct lineup *order,
               const struct request *request, int64_t tasks[TWIN_NODES])
{
    for (int length = 1; length <= order->count; length++)
        if (share_over(twin, view, order, length, request, tasks))
            return true;
    return false;
}

bool fits(const struct twin *twin, const struct view *view, int job)
{
    struct lineup all = {0};
    for (int node = 0; node < twin->node_count; node++)
        line_up(&all, node, 0);
    int64_t tasks[TWIN_NODES];
    return share_over(twin, view, &all, all.count, request_of(twin, job), tasks);
}

struct twin_part part_on(const struct pool *pool, const struct free_node *room,
                         const struct free_node *now, const struct request *request, int64_t tasks)
{
    struct twin_part part = {.tasks = tasks};
    int64_t piece = request_piece(request);
    for (int64_t left = tasks * request->gpus; left > 0; left -= piece) {
        int best = 0;
        int64_t lowest = INT64_MAX;
        for (int device = 0; device < TWIN_GPUS; device++) {
            int64_t booked = pool_bookable_each(pool) - now->shares[device] + part.shares[device];
            bool overbooks = pool_bookable_each(pool) > WHOLE && booked + piece > WHOLE;
            int64_t rank = overbooks ? booked + 1 : -booked - WHOLE;
            if (shares_idle_first(pool) && booked == 0)
                rank = INT64_MIN;
            if (part.shares[device] / piece <
                    min_i64(pieces_on(pool, room, device, request), tasks) &&
                rank < lowest) {
                best = device;
                lowest = rank;
            }
        }
        part.shares[best] += piece;
    }
    return part;
}

// In twentieths.
static int64_t free_gpus(const struct pool *pool, const struct free_node *now)
{
    int64_t idle = 0;
    int64_t best_share = 0;
    int64_t all = 0;
    for (int device = 0; device < TWIN_GPUS; device++) {
        int64_t share = now->shares[device];
        idle += share == WHOLE ? WHOLE : 0;
        best_share = share == WHOLE ? best_share : max_i64(best_share, share);
        all += share;
    }
    bool is_shared = pool_bookable_each(pool) > WHOLE;
    return (is_shared ? all : idle + best_share) * 20 / WHOLE;
}

int64_t level_of(const struct twin *twin, const struct view *now, int node)
{
    const int64_t with_idle_gpus = 1000000;
    const struct pool *pool = cluster_pool_of(twin->config->cluster, node);
    const struct free_node *free = &now->nodes[node];
    int64_t level = free_gpus(pool, free);
    if (!any_shares_idle_first(twin))
        return level;
    if (!shares_idle_first(pool))
        return all_shares(free) > 0 ? with_idle_gpus + level : 0;
    int64_t idle = idle_devices(pool, free);
    return idle > 0 ? with_idle_gpus + idle * 20 : level;
}

static int64_t rank(const struct twin *twin, const struct view *now, int node, int job)
{
    int64_t level = level_of(twin, now, node);
    uint64_t dice = mix64(mix64(twin->config->seed) + twin->sequences[job]);
    if (follows(twin, POLICY_PLACEMENT, "random"))
        return (int64_t)(mix64(dice + node) >> 1);
    if (follows(twin, POLICY_PLACEMENT, "first-fit"))
        return 0;
    return follows(twin, POLICY_PLACEMENT, "best-fit") ? level : -level;
}

void start(struct twin *twin, int job, const struct view *view)
{
    struct view now = free_at(twin, NOW);
    struct lineup order = {0};
    for (int node = 0; node < twin->node_count; node++)
        line_up(&order, node, rank(twin, &now, node, job));
    int64_t tasks[TWIN_NODES] = {0};
    struct view unshared = without_busy_devices(twin, view, request_of(twin, job));
    if (!share_out(twin, &unshared, &order, request_of(twin, job), tasks))
        share_least_booked(twin, view, request_of(twin, job), tasks);
    for (int node = 0; node < twin->node_count; node++)
        twin->jobs[job].parts[node] =
            part_on(cluster_pool_of(twin->config->cluster, node), &view->nodes[node],
                    &now.nodes[node], request_of(twin, job), tasks[node]);
    twin->jobs[job].state = JOB_RUNNING;
    twin->jobs[job].start = min_i64(twin->jobs[job].start, twin->now);
    twin->jobs[job].last_start = twin->now;
    twin->jobs[job].attempts++;
}

int64_t next_planned_end(const struct twin *twin, int64_t after)
{
    int64_t next = NEVER;
    for (int job = 0; job < twin->job_count; job++)
        if (is_in(twin, job, JOB_RUNNING) &&
            twin->jobs[job].last_start + planned(twin, job) > after)
            next = min_i64(next, twin->jobs[job].last_start + planned(twin, job));
    return next;
}
