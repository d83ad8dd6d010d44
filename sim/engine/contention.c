#include "sim/engine/contention.h"

#include <math.h>

#include "base/util/memory.h"

// A slice's part of its GPU is counted in these, so that sums stay exact: 1 to 16 all divide it.
enum { PARTS_PER_GPU = 720720 };

// The sign with which a job's amounts are added to its devices.
enum direction { LEAVING = -1, JOINING = 1 };

// A GPU, or a slice of one.
struct device_load {
    const struct pool *pool;
    int32_t number; // on its node

    // The sums over its jobs.
    int64_t booked;
    int64_t busy;
    wide_int memory;

    ARRAY(uint32_t) tickets; // of its jobs
    double slowdown;         // as of the last update
    bool has_changed;        // whether it is in the list of changed devices
};

struct gpu_job {
    struct start start;
    const struct request *request;
    double slowdown;
    uint64_t updated_in; // the last update that looked at it
};

struct contention {
    struct device_load *devices; // node after node
    size_t device_count;
    size_t *first_devices;               // by node
    ARRAY(struct gpu_job) jobs;          // by ticket
    ARRAY(struct device_load *) changed; // devices that gained or lost a job since the last update
    uint64_t updates;

    // As in struct gpu_levels, but times PARTS_PER_GPU.
    int64_t allocated;
    int64_t booked;
    int64_t busy;
    int64_t *allocated_by_pool;
};

static bool can_matter(const struct cluster *cluster, const struct workload *workload)
{
    bool states_gpu_memory = false;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->kinds || pool->sharing.mode != SHARING_NONE)
            return true;
        if (pool->gpu_memory > 0)
            states_gpu_memory = true;
    }

    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        const struct request *request = workload_request(workload, index);
        if (request->gpu_busy != request_gpu_per_device(request))
            return true;
        if (states_gpu_memory && request->gpu_memory > 0)
            return true;
    }
    return false;
}

struct contention *contention_create(const struct cluster *cluster, const struct workload *workload)
{
    if (!can_matter(cluster, workload))
        return NULL;

    struct contention *contention = memory_zeroed(1, sizeof *contention);
    size_t devices = (size_t)(cluster_capacity(cluster).devices / WHOLE);
    contention->devices = memory_zeroed(devices, sizeof *contention->devices);
    contention->first_devices = memory_zeroed(cluster->nodes.count, sizeof(size_t));
    contention->allocated_by_pool = memory_zeroed(cluster->pools.count, sizeof(int64_t));

    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *pool = cluster_pool_of(cluster, node);
        contention->first_devices[node] = contention->device_count;
        for (int32_t number = 0; number < pool_devices(pool); number++) {
            contention->devices[contention->device_count] =
                (struct device_load){.pool = pool, .number = number};
            contention->device_count++;
        }
    }
    return contention;
}

void contention_destroy(struct contention *contention)
{
    if (!contention)
        return;

    for (size_t index = 0; index < contention->device_count; index++)
        array_free(&contention->devices[index].tickets);
    array_free(&contention->jobs);
    array_free(&contention->changed);
    free(contention->devices);
    free(contention->first_devices);
    free(contention->allocated_by_pool);
    free(contention);
}

// Steps through a job's device allocations, on all its nodes. It starts zeroed.
struct device_cursor {
    size_t next_node_alloc;
    size_t next_device_alloc;

    // The device allocation that it has reached.
    struct device_load *device;
    int64_t amount;
    int64_t pieces; // how many of the job's tasks make up that amount
    uint32_t part;  // of the job's request
};

// False once there are no more.
static inline bool next_device(const struct contention *contention, const struct start *start,
                               struct device_cursor *cursor)
{
    while (cursor->next_node_alloc < start->node_alloc_count) {
        const struct node_alloc *node_alloc = &start->node_allocs[cursor->next_node_alloc];
        if (cursor->next_device_alloc == node_alloc->device_count) {
            cursor->next_node_alloc++;
            cursor->next_device_alloc = 0;
            continue;
        }

        struct device_alloc alloc = node_alloc->devices[cursor->next_device_alloc];
        cursor->next_device_alloc++;

        size_t first = contention->first_devices[node_alloc->node];
        cursor->device = &contention->devices[first + (size_t)alloc.device];
        cursor->amount = alloc.amount;
        cursor->pieces = alloc.amount / node_alloc->gpu_per_device;
        cursor->part = node_alloc->part;
        return true;
    }
    return false;
}

// Adds a device to the cluster's levels, or with a sign of -1 takes it out of them.
static inline void add_to_levels(struct contention *contention, const struct device_load *device,
                                 int64_t sign)
{
    const struct device_kind *slice = pool_kind(device->pool, device->number);
    int64_t parts = PARTS_PER_GPU;
    if (slice)
        parts = llround(slice->part * PARTS_PER_GPU);

    int64_t allocated = sign * parts * min_i64(device->booked, WHOLE);
    contention->allocated += allocated;
    contention->allocated_by_pool[device->pool->number] += allocated;
    contention->booked += sign * parts * device->booked;
    contention->busy += sign * parts * min_i64(device->busy, WHOLE);
}

// A job with several bundles on the device comes here once for each, and is listed only once.
static void add_ticket(struct device_load *device, uint32_t ticket)
{
    if (device->tickets.count == 0 || array_last(&device->tickets) != ticket)
        array_push(&device->tickets, ticket);
}

static void remove_ticket(struct device_load *device, uint32_t ticket)
{
    for (size_t place = 0; place < device->tickets.count; place++) {
        if (device->tickets.items[place] == ticket) {
            device->tickets.items[place] = array_last(&device->tickets);
            device->tickets.count--;
            return;
        }
    }
}

static void move_job(struct contention *contention, uint32_t ticket, enum direction direction)
{
    const struct gpu_job *job = &contention->jobs.items[ticket];
    struct device_cursor at = {0};
    while (next_device(contention, &job->start, &at)) {
        struct device_load *device = at.device;
        const struct request *request = request_part(job->request, at.part);
        int64_t pieces = direction * at.pieces;

        add_to_levels(contention, device, -1);
        device->booked += direction * at.amount;
        device->busy += pieces * request->gpu_busy;
        device->memory += (wide_int)pieces * request->gpu_memory;
        add_to_levels(contention, device, 1);

        if (direction == JOINING)
            add_ticket(device, ticket);
        else
            remove_ticket(device, ticket);

        if (!device->has_changed)
            array_push(&contention->changed, device);
        device->has_changed = true;
    }
}

// Moves only the job's GPU memory. Returns whether any of its devices is then overfull.
static bool move_memory(struct contention *contention, const struct start *start,
                        const struct request *request, enum direction direction)
{
    bool overflows = false;
    struct device_cursor at = {0};
    while (next_device(contention, start, &at)) {
        int64_t per_piece = request_part(request, at.part)->gpu_memory;
        at.device->memory += (wide_int)direction * at.pieces * per_piece;

        int64_t capacity = pool_device_memory(at.device->pool, at.device->number);
        if (capacity > 0 && at.device->memory > capacity)
            overflows = true;
    }
    return overflows;
}

// Several bundles of one job may be on a device, so they are added up there and then taken off.
static bool would_overflow(struct contention *contention, const struct start *start,
                           const struct request *request)
{
    bool overflows = move_memory(contention, start, request, JOINING);
    move_memory(contention, start, request, LEAVING);
    return overflows;
}

bool contention_join(struct contention *contention, const struct start *start,
                     const struct request *request)
{
    if (request->gpu_memory > 0 && would_overflow(contention, start, request))
        return false;

    while (contention->jobs.count <= start->ticket)
        array_push(&contention->jobs, (struct gpu_job){0});
    contention->jobs.items[start->ticket] =
        (struct gpu_job){.start = *start, .request = request, .slowdown = 1};
    move_job(contention, start->ticket, JOINING);
    return true;
}

void contention_leave(struct contention *contention, uint32_t ticket)
{
    move_job(contention, ticket, LEAVING);
}

// How much the jobs on a device slow each other. It may come out below 1.
static double sharing_factor(const struct device_load *device)
{
    const struct sharing *sharing = &device->pool->sharing;

    // A job's run time is that of all its tasks together, as long as they have a device's time.
    bool is_alone = device->tickets.count < 2 && device->busy <= WHOLE;
    if (is_alone || sharing->mode == SHARING_NONE)
        return 1;

    double busy = in_wholes(device->busy);
    if (sharing->mode == SHARING_TIME_SLICE)
        return sharing->overhead * busy;
    return 1 + sharing->overhead * (busy - 1);
}

static double device_slowdown(const struct device_load *device)
{
    double slowdown = fmax(sharing_factor(device), 1);
    const struct device_kind *slice = pool_kind(device->pool, device->number);
    if (slice)
        return slowdown / slice->speed;
    return slowdown;
}

// A job goes at the pace of its slowest device.
static double job_slowdown(const struct contention *contention, const struct gpu_job *job)
{
    double slowest = 1;
    struct device_cursor at = {0};
    while (next_device(contention, &job->start, &at))
        if (at.device->slowdown > slowest)
            slowest = at.device->slowdown;
    return slowest;
}

void contention_update(struct contention *contention, slowdown_function *set_slowdown,
                       void *context)
{
    // A job may be on several changed devices, so all devices are updated before any job is.
    for (size_t index = 0; index < contention->changed.count; index++) {
        struct device_load *device = contention->changed.items[index];
        device->slowdown = device_slowdown(device);
        device->has_changed = false;
    }

    contention->updates++;
    while (contention->changed.count > 0) {
        const struct device_load *device = array_pop(&contention->changed);
        for (size_t place = 0; place < device->tickets.count; place++) {
            uint32_t ticket = device->tickets.items[place];
            struct gpu_job *job = &contention->jobs.items[ticket];
            if (job->updated_in == contention->updates)
                continue;
            job->updated_in = contention->updates;

            double slowdown = job_slowdown(contention, job);
            if (slowdown != job->slowdown)
                set_slowdown(context, ticket, slowdown);
            job->slowdown = slowdown;
        }
    }
}

struct gpu_levels contention_levels(const struct contention *contention)
{
    return (struct gpu_levels){.allocated = (double)contention->allocated / PARTS_PER_GPU,
                               .booked = (double)contention->booked / PARTS_PER_GPU,
                               .busy = (double)contention->busy / PARTS_PER_GPU};
}

double contention_allocated_in(const struct contention *contention, uint32_t pool)
{
    return (double)contention->allocated_by_pool[pool] / PARTS_PER_GPU;
}
