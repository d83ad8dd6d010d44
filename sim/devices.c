#include "sim/devices.h"

#include <math.h>

#include "base/memory.h"

// A slice's part of its GPU is kept in these, so that sums stay exact: 1 to 7 all divide it.
enum { PARTS = 420 };

struct device {
    const struct pool *pool;
    int64_t booked, busy;
    wide_int memory;
    double slowdown;
    ARRAY(uint32_t) tickets;
    int32_t number; // on its node
    bool has_changed;
};

struct tenant {
    struct start start;
    const struct request *request;
    double slowdown;   // 0 until it is first timed
    uint64_t timed_in; // a round of settling
};

struct devices {
    struct device *all;
    size_t count;
    size_t *firsts;               // by node
    ARRAY(struct tenant) tenants; // by ticket
    ARRAY(size_t) changed;
    uint64_t round;
    int64_t allocated, booked, busy; // times PARTS
};

static bool can_matter(const struct cluster *cluster, const struct workload *workload)
{
    bool has_memory = false;
    for (const struct pool *pool = cluster->pools.items;
         pool < cluster->pools.items + cluster->pools.count; pool++) {
        if (pool->slices || pool->sharing.mode != SHARING_NONE)
            return true;
        has_memory |= pool->gpu_memory > 0;
    }
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        const struct request *request = workload_request(workload, index);
        if (request->gpu_busy != request_piece(request) || (has_memory && request->gpu_memory))
            return true;
    }
    return false;
}

struct devices *devices_create(const struct cluster *cluster, const struct workload *workload)
{
    if (!can_matter(cluster, workload))
        return NULL;
    struct devices *devices = memory_zeroed(1, sizeof *devices);
    devices->firsts = memory_zeroed(cluster->nodes.count, sizeof *devices->firsts);
    devices->all =
        memory_zeroed((size_t)(cluster_capacity(cluster).devices / WHOLE), sizeof *devices->all);
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *pool = cluster_pool_of(cluster, node);
        devices->firsts[node] = devices->count;
        for (int32_t number = 0; number < pool_devices(pool); number++)
            devices->all[devices->count++] = (struct device){pool, .number = number};
    }
    return devices;
}

void devices_destroy(struct devices *devices)
{
    if (!devices)
        return;
    for (size_t index = 0; index < devices->count; index++)
        array_free(&devices->all[index].tickets);
    array_free(&devices->tenants);
    array_free(&devices->changed);
    free(devices->all);
    free(devices->firsts);
    free(devices);
}

// Steps through a job's shares, on all its nodes. It starts zeroed.
struct cursor {
    size_t holding, share;
    struct device *device;
    int64_t amount;
};

static bool next_share(const struct devices *devices, const struct start *start,
                       struct cursor *cursor)
{
    for (; cursor->holding < start->holding_count; cursor->holding++, cursor->share = 0) {
        const struct holding *holding = &start->holdings[cursor->holding];
        if (cursor->share == holding->share_count)
            continue;
        struct share share = holding->shares[cursor->share++];
        cursor->device = &devices->all[devices->firsts[holding->node] + (size_t)share.device];
        cursor->amount = share.amount;
        return true;
    }
    return false;
}

static void count_levels(struct devices *devices, const struct device *device, int64_t sign)
{
    const struct slice *slice = pool_slice(device->pool, device->number);
    int64_t parts = sign * (slice ? llround(slice->part * PARTS) : PARTS);
    devices->allocated += parts * least(device->booked, WHOLE);
    devices->booked += parts * device->booked;
    devices->busy += parts * least(device->busy, WHOLE);
}

static void move(struct devices *devices, uint32_t ticket, int64_t sign)
{
    const struct tenant *tenant = &devices->tenants.items[ticket];
    const struct request *request = tenant->request;
    for (struct cursor at = {0}; next_share(devices, &tenant->start, &at);) {
        struct device *device = at.device;
        int64_t pieces = sign * at.amount / request_piece(request);
        count_levels(devices, device, -1);
        device->booked += sign * at.amount;
        device->busy += pieces * request->gpu_busy;
        device->memory += (wide_int)pieces * request->gpu_memory;
        count_levels(devices, device, 1);
        if (sign > 0)
            array_push(&device->tickets, ticket);
        for (size_t place = 0; sign < 0 && place < device->tickets.count; place++)
            if (device->tickets.items[place] == ticket)
                device->tickets.items[place] = device->tickets.items[--device->tickets.count];
        if (!device->has_changed)
            array_push(&devices->changed, (size_t)(device - devices->all));
        device->has_changed = true;
    }
}

bool devices_join(struct devices *devices, const struct start *start, const struct request *request)
{
    for (struct cursor at = {0}; request->gpu_memory && next_share(devices, start, &at);) {
        int64_t size = pool_device_memory(at.device->pool, at.device->number);
        if (size && at.device->memory +
                            (wide_int)(at.amount / request_piece(request)) * request->gpu_memory >
                        size)
            return false;
    }
    while (devices->tenants.count <= start->ticket)
        array_push(&devices->tenants, (struct tenant){0});
    devices->tenants.items[start->ticket] = (struct tenant){*start, request, .slowdown = 0};
    move(devices, start->ticket, 1);
    return true;
}

void devices_leave(struct devices *devices, uint32_t ticket)
{
    move(devices, ticket, -1);
}

static double slowdown_on(const struct device *device)
{
    const struct sharing *sharing = &device->pool->sharing;
    const struct slice *slice = pool_slice(device->pool, device->number);
    double busy = in_wholes(device->busy);
    // A job's run time is that of all its tasks together, as long as they have a device's time.
    bool is_alone = device->tickets.count < 2 && device->busy <= WHOLE;
    double factor = is_alone || sharing->mode == SHARING_NONE ? 1
                    : sharing->mode == SHARING_TIME_SLICE     ? sharing->overhead * busy
                                                              : 1 + sharing->overhead * (busy - 1);
    return fmax(factor, 1) / (slice ? slice->speed : 1);
}

void devices_settle(struct devices *devices,
                    void (*retime)(void *context, uint32_t ticket, double slowdown), void *context)
{
    devices->round++;
    for (size_t index = 0; index < devices->changed.count; index++) {
        struct device *device = &devices->all[devices->changed.items[index]];
        device->slowdown = slowdown_on(device);
        device->has_changed = false;
    }
    while (devices->changed.count > 0) {
        const struct device *device = &devices->all[array_pop(&devices->changed)];
        for (size_t place = 0; place < device->tickets.count; place++) {
            struct tenant *tenant = &devices->tenants.items[device->tickets.items[place]];
            if (tenant->timed_in == devices->round)
                continue;
            double slowest = 1;
            for (struct cursor at = {0}; next_share(devices, &tenant->start, &at);)
                slowest = fmax(slowest, at.device->slowdown);
            if (slowest != tenant->slowdown)
                retime(context, tenant->start.ticket, slowest);
            tenant->slowdown = slowest;
            tenant->timed_in = devices->round;
        }
    }
}

struct gpu_levels devices_levels(const struct devices *devices)
{
    return (struct gpu_levels){(double)devices->allocated / PARTS, (double)devices->booked / PARTS,
                               (double)devices->busy / PARTS};
}
