#include "sim/engine/contention.h"

#include <math.h>

#include "base/util/memory.h"

// A slice's part of its GPU is kept in these, so that sums stay exact: 1 to 16 all divide it.
enum { PARTS = 720720 };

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

struct contention {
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
        if (pool->kinds || pool->sharing.mode != SHARING_NONE)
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

struct contention *contention_create(const struct cluster *cluster, const struct workload *workload)
{
    if (!can_matter(cluster, workload))
        return NULL;
    struct contention *contention = memory_zeroed(1, sizeof *contention);
    contention->firsts = memory_zeroed(cluster->nodes.count, sizeof *contention->firsts);
    contention->all =
        memory_zeroed((size_t)(cluster_capacity(cluster).devices / WHOLE), sizeof *contention->all);
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *pool = cluster_pool_of(cluster, node);
        contention->firsts[node] = contention->count;
        for (int32_t number = 0; number < pool_devices(pool); number++)
            contention->all[contention->count++] = (struct device){pool, .number = number};
    }
    return contention;
}

void contention_destroy(struct contention *contention)
{
    if (!contention)
        return;
    for (size_t index = 0; index < contention->count; index++)
        array_free(&contention->all[index].tickets);
    array_free(&contention->tenants);
    array_free(&contention->changed);
    free(contention->all);
    free(contention->firsts);
    free(contention);
}

// Steps through a job's shares, on all its nodes. It starts zeroed.
struct cursor {
    size_t node_alloc, share;
    struct device *device;
    int64_t amount, pieces;
    uint32_t part;
};

static inline bool next_share(const struct contention *contention, const struct start *start,
                              struct cursor *cursor)
{
    for (; cursor->node_alloc < start->node_alloc_count; cursor->node_alloc++, cursor->share = 0) {
        const struct node_alloc *node_alloc = &start->node_allocs[cursor->node_alloc];
        if (cursor->share == node_alloc->share_count)
            continue;
        struct device_alloc share = node_alloc->shares[cursor->share++];
        cursor->device =
            &contention->all[contention->firsts[node_alloc->node] + (size_t)share.device];
        cursor->amount = share.amount;
        cursor->pieces = share.amount / node_alloc->piece;
        cursor->part = node_alloc->part;
        return true;
    }
    return false;
}

static inline void count_levels(struct contention *contention, const struct device *device,
                                int64_t sign)
{
    const struct device_kind *slice = pool_kind(device->pool, device->number);
    int64_t parts = sign * (slice ? llround(slice->part * PARTS) : PARTS);
    contention->allocated += parts * min_i64(device->booked, WHOLE);
    contention->booked += parts * device->booked;
    contention->busy += parts * min_i64(device->busy, WHOLE);
}

static void move(struct contention *contention, uint32_t ticket, int64_t sign)
{
    const struct tenant *tenant = &contention->tenants.items[ticket];
    for (struct cursor at = {0}; next_share(contention, &tenant->start, &at);) {
        struct device *device = at.device;
        const struct request *request = request_part(tenant->request, at.part);
        int64_t pieces = sign * at.pieces;
        count_levels(contention, device, -1);
        device->booked += sign * at.amount;
        device->busy += pieces * request->gpu_busy;
        device->memory += (wide_int)pieces * request->gpu_memory;
        count_levels(contention, device, 1);
        if (sign > 0 && (device->tickets.count == 0 || array_last(&device->tickets) != ticket))
            array_push(&device->tickets, ticket);
        for (size_t place = 0; sign < 0 && place < device->tickets.count; place++)
            while (place < device->tickets.count && device->tickets.items[place] == ticket)
                device->tickets.items[place] = device->tickets.items[--device->tickets.count];
        if (!device->has_changed)
            array_push(&contention->changed, (size_t)(device - contention->all));
        device->has_changed = true;
    }
}

// Adds the job's GPU memory to its devices, or takes it off. Whether any of them is then overfull.
static bool move_memory(struct contention *contention, const struct start *start,
                        const struct request *request, int64_t sign)
{
    bool overflows = false;
    for (struct cursor at = {0}; next_share(contention, start, &at);) {
        int64_t size = pool_device_memory(at.device->pool, at.device->number);
        at.device->memory +=
            (wide_int)sign * at.pieces * request_part(request, at.part)->gpu_memory;
        overflows |= size && at.device->memory > size;
    }
    return overflows;
}

// Several bundles of one job may be on a device, so all are added before any is judged.
static bool would_overflow(struct contention *contention, const struct start *start,
                           const struct request *request)
{
    bool overflows = move_memory(contention, start, request, 1);
    move_memory(contention, start, request, -1);
    return overflows;
}

bool contention_join(struct contention *contention, const struct start *start,
                     const struct request *request)
{
    if (request->gpu_memory && would_overflow(contention, start, request))
        return false;
    while (contention->tenants.count <= start->ticket)
        array_push(&contention->tenants, (struct tenant){0});
    contention->tenants.items[start->ticket] = (struct tenant){*start, request, .slowdown = 0};
    move(contention, start->ticket, 1);
    return true;
}

void contention_leave(struct contention *contention, uint32_t ticket)
{
    move(contention, ticket, -1);
}

static double slowdown_on(const struct device *device)
{
    const struct sharing *sharing = &device->pool->sharing;
    const struct device_kind *slice = pool_kind(device->pool, device->number);
    double busy = in_wholes(device->busy);
    // A job's run time is that of all its tasks together, as long as they have a device's time.
    bool is_alone = device->tickets.count < 2 && device->busy <= WHOLE;
    double factor = is_alone || sharing->mode == SHARING_NONE ? 1
                    : sharing->mode == SHARING_TIME_SLICE     ? sharing->overhead * busy
                                                              : 1 + sharing->overhead * (busy - 1);
    return fmax(factor, 1) / (slice ? slice->speed : 1);
}

void contention_settle(struct contention *contention,
                       void (*retime)(void *context, uint32_t ticket, double slowdown),
                       void *context)
{
    contention->round++;
    for (size_t index = 0; index < contention->changed.count; index++) {
        struct device *device = &contention->all[contention->changed.items[index]];
        device->slowdown = slowdown_on(device);
        device->has_changed = false;
    }
    while (contention->changed.count > 0) {
        const struct device *device = &contention->all[array_pop(&contention->changed)];
        for (size_t place = 0; place < device->tickets.count; place++) {
            struct tenant *tenant = &contention->tenants.items[device->tickets.items[place]];
            if (tenant->timed_in == contention->round)
                continue;
            double slowest = 1;
            for (struct cursor at = {0}; next_share(contention, &tenant->start, &at);)
                slowest = at.device->slowdown > slowest ? at.device->slowdown : slowest;
            if (slowest != tenant->slowdown)
                retime(context, tenant->start.ticket, slowest);
            tenant->slowdown = slowest;
            tenant->timed_in = contention->round;
        }
    }
}

struct gpu_levels contention_levels(const struct contention *contention)
{
    return (struct gpu_levels){(double)contention->allocated / PARTS,
                               (double)contention->booked / PARTS,
                               (double)contention->busy / PARTS};
}
