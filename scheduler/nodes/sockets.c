#include "scheduler/nodes/sockets.h"

#include <string.h>

#include "scheduler/nodes/devices.h"

// A bit for each socket.
typedef unsigned socket_set;

#define ALL_SOCKETS (~0U)

static bool has_socket(socket_set set, int32_t socket)
{
    return set >> socket & 1;
}

// Which sockets a job needs.

// What each socket has for some tasks of a job, and what those need. A GPU that two tasks could
// share counts twice.
struct socket_supply {
    int32_t count;
    const int32_t *cpus;
    int64_t gpus[CLUSTER_MAX_SOCKETS];
    int64_t gpus_when_empty[CLUSTER_MAX_SOCKETS];
    int64_t gpus_needed;
};

static struct socket_supply supply_for(const struct node_avail *avail, const struct shape *shape,
                                       int64_t tasks)
{
    if (shape_layout(shape)->gpus_are_per_node)
        tasks = 1;

    struct socket_supply supply = {.count = avail->socket_count,
                                   .cpus = avail_socket_cpus(avail),
                                   .gpus_needed = tasks * shape_devices_per_task(shape)};
    int64_t when_idle = min_i64(avail->bookable / shape_gpu_per_device(shape), tasks);
    for (int32_t device = 0; device < avail->device_count; device++) {
        uint8_t socket = avail->spec->socket_of[device];
        supply.gpus[socket] += min_i64(avail_device_slots(avail, shape, device), tasks);
        if (avail_device_suits(avail, shape, device))
            supply.gpus_when_empty[socket] += when_idle;
    }
    return supply;
}

// How many sockets the job would take on an empty node.
static int32_t sockets_when_empty(const struct socket_supply *supply)
{
    int32_t sockets = 0;
    for (int64_t gpus = 0; gpus < supply->gpus_needed && sockets < supply->count; sockets++)
        gpus += supply->gpus_when_empty[sockets];
    return sockets;
}

// Of those that are not taken and have a free core; -1 if there is none.
static int32_t freest_socket(const struct socket_supply *supply, socket_set taken)
{
    int32_t freest = -1;
    for (int32_t socket = 0; socket < supply->count; socket++) {
        if (has_socket(taken, socket) || supply->cpus[socket] <= 0)
            continue;
        if (freest < 0 || supply->cpus[socket] > supply->cpus[freest])
            freest = socket;
    }
    return freest;
}

struct taken_sockets {
    bool has_enough_gpus;
    socket_set with_gpus;
    int64_t cpus;
    int64_t sure_cpus; // of no more sockets than the job would take on an empty node
};

// Takes sockets, the freest first, until their GPUs are enough.
static struct taken_sockets take_sockets(const struct socket_supply *supply)
{
    struct taken_sockets result = {0};
    int32_t sure_sockets = sockets_when_empty(supply);
    socket_set taken = 0;
    int64_t gpus = 0;

    for (int32_t count = 0; count < sure_sockets || !result.has_enough_gpus; count++) {
        int32_t socket = freest_socket(supply, taken);
        if (socket < 0)
            break;

        taken |= 1U << socket;
        result.cpus += supply->cpus[socket];
        if (count < sure_sockets)
            result.sure_cpus = result.cpus;
        if (!result.has_enough_gpus && supply->gpus[socket] > 0)
            result.with_gpus |= 1U << socket;

        gpus += supply->gpus[socket];
        result.has_enough_gpus = gpus >= supply->gpus_needed;
    }
    return result;
}

// A socket whose GPUs are busy is taken too, so a job can have more cores on a busy node than on an
// empty one. No plan may count on that, as it would be lost when a job ends. So it holds only for a
// node as it is now, and on every copy more that is free never means fewer slots.
static bool can_bind(const struct node_avail *avail, const struct shape *shape, int64_t tasks)
{
    struct socket_supply supply = supply_for(avail, shape, tasks);
    struct taken_sockets taken = take_sockets(&supply);
    int64_t cpus = avail->is_present ? taken.cpus : taken.sure_cpus;
    return taken.has_enough_gpus && node_alloc_without_devices(shape, tasks, avail).cpus <= cpus;
}

int64_t sockets_limit_slots(const struct node_avail *avail, const struct shape *shape,
                            int64_t slots)
{
    // More tasks may take another socket, and fit where fewer do not. So each number is tried.
    while (slots > 0 && !can_bind(avail, shape, slots))
        slots--;
    return slots;
}

int64_t sockets_cpus_near_gpus(const struct node_avail *avail, const struct shape *shape,
                               int64_t tasks)
{
    struct socket_supply supply = supply_for(avail, shape, tasks);
    socket_set near = take_sockets(&supply).with_gpus;

    int64_t cpus = 0;
    for (int32_t socket = 0; socket < supply.count; socket++) {
        if (has_socket(near, socket))
            cpus += supply.cpus[socket];
    }
    return cpus;
}

// Which cores it gets.

struct core_deal {
    int32_t count;
    int64_t room[CLUSTER_MAX_SOCKETS];
    struct device_alloc *given; // by socket
    int64_t left;
    int64_t core; // in CPUs
    int64_t task; // in CPUs, rounded up to cores
};

static void give(struct core_deal *deal, int32_t socket, int64_t cpus)
{
    deal->given[socket].amount += (int32_t)cpus;
    deal->room[socket] -= cpus;
    deal->left -= cpus;
}

// Fills each socket in turn with as many whole tasks as it can hold.
static void deal_whole_tasks(struct core_deal *deal, socket_set sockets)
{
    for (int32_t socket = 0; socket < deal->count; socket++) {
        if (has_socket(sockets, socket))
            give(deal, socket, min_i64(deal->room[socket], deal->left) / deal->task * deal->task);
    }
}

// Gives the sockets one core each, round and round, for as long as any has one.
static void deal_single_cores(struct core_deal *deal, socket_set sockets)
{
    int64_t left_before;
    do {
        left_before = deal->left;
        for (int32_t socket = 0; socket < deal->count; socket++) {
            if (has_socket(sockets, socket))
                give(deal, socket, min_i64(min_i64(deal->room[socket], deal->left), deal->core));
        }
    } while (deal->left < left_before);
}

static void deal_on(struct core_deal *deal, socket_set sockets)
{
    if (deal->task > deal->core)
        deal_whole_tasks(deal, sockets);
    deal_single_cores(deal, sockets);
}

// Writes the CPUs that the allocation takes of each socket. Those in `near` are filled first.
static void choose_cores(const struct shape *shape, const struct node_avail *avail,
                         const struct node_alloc *alloc, socket_set near,
                         struct device_alloc *given)
{
    struct core_deal deal = {.count = avail->socket_count, .given = given, .left = alloc->cpus};
    deal.core = max_i64(avail->spec->threads, 1) * WHOLE;
    deal.task = (shape->cpus + deal.core - 1) / deal.core * deal.core;
    for (int32_t socket = 0; socket < deal.count; socket++) {
        deal.room[socket] = max_i64(avail_socket_cpus(avail)[socket], 0);
        given[socket] = (struct device_alloc){.device = socket};
    }

    deal_on(&deal, near);
    deal_on(&deal, ALL_SOCKETS);

    // Only in a plan: the CPUs are free throughout, but not all the time on the same sockets.
    give(&deal, 0, deal.left);
}

void sockets_choose_cores(const struct shape *shape, const struct node_avail *avail,
                          struct node_alloc *alloc, struct device_alloc *entries)
{
    socket_set near = 0;
    for (uint32_t index = 0; index < alloc->device_count; index++)
        near |= 1U << avail->spec->socket_of[entries[index].device];

    choose_cores(shape, avail, alloc, near, entries + alloc->device_count);
    alloc->devices = entries;
    alloc->socket_count = avail->socket_count;
}

// Which GPUs it gets.

struct gpu_choice {
    const struct shape *shape;
    const struct node_avail *allowed;
    const struct node_avail *now;
    const struct device_alloc *cores; // by socket
    socket_set has_gpu;
    bool *is_chosen; // by device
};

// Lower is better: first one GPU for each socket on which the job has cores, then others there, and
// then the rest. Before all that, a plan takes those that are busy now, as devices_choose does.
static int64_t gpu_rank(const struct gpu_choice *choice, int32_t device)
{
    enum { FIRST_NEAR, NEAR, FAR, NEARNESSES };
    uint8_t socket = choice->allowed->spec->socket_of[device];
    int64_t nearness = FAR;
    if (choice->cores[socket].amount > 0)
        nearness = has_socket(choice->has_gpu, socket) ? NEAR : FIRST_NEAR;
    return (int64_t)choice->now->device_free[device] * NEARNESSES + nearness;
}

static void choose_one_gpu(struct gpu_choice *choice)
{
    int32_t best = 0;
    int64_t best_rank = INT64_MAX;
    for (int32_t device = 0; device < choice->allowed->device_count; device++) {
        int64_t rank = gpu_rank(choice, device);
        if (rank >= best_rank || choice->is_chosen[device])
            continue;
        if (avail_device_slots(choice->allowed, choice->shape, device) > 0) {
            best = device;
            best_rank = rank;
        }
    }

    choice->is_chosen[best] = true;
    choice->has_gpu |= 1U << choice->allowed->spec->socket_of[best];
}

static uint32_t choose_gpus(struct gpu_choice *choice, int64_t count, struct device_alloc *devices)
{
    for (int64_t chosen = 0; chosen < count; chosen++)
        choose_one_gpu(choice);

    uint32_t written = 0;
    for (int32_t device = 0; device < choice->allowed->device_count; device++) {
        if (choice->is_chosen[device]) {
            devices[written] = (struct device_alloc){.device = device, .amount = WHOLE};
            written++;
        }
    }
    return written;
}

// A job that starts takes cores that are free now. Only a plan may need some that are still busy.
static const struct node_avail *source_of_cores(const struct node_alloc *alloc,
                                                const struct node_avail *allowed,
                                                const struct node_avail *now)
{
    return alloc->cpus <= now->cpus ? now : allowed;
}

// The cores come first, from the sockets that the job would take, and the GPUs follow them.
static void choose_for_whole_gpus(const struct shape *shape, const struct node_avail *allowed,
                                  const struct node_avail *now, struct node_alloc *alloc,
                                  struct device_alloc *entries)
{
    const struct node_avail *with_cores = source_of_cores(alloc, allowed, now);
    struct socket_supply supply = supply_for(allowed, shape, alloc->tasks);
    supply.cpus = avail_socket_cpus(with_cores);

    struct device_alloc *cores = entries + supply.gpus_needed;
    choose_cores(shape, with_cores, alloc, take_sockets(&supply).with_gpus, cores);

    bool is_chosen[CLUSTER_MAX_GPUS_PER_NODE];
    memset(is_chosen, 0, (size_t)allowed->device_count * sizeof *is_chosen);
    struct gpu_choice choice = {
        .shape = shape, .allowed = allowed, .now = now, .cores = cores, .is_chosen = is_chosen};
    alloc->device_count = choose_gpus(&choice, supply.gpus_needed, entries);
    alloc->devices = entries;
    alloc->socket_count = allowed->socket_count;
}

void sockets_choose(const struct shape *shape, const struct node_avail *allowed,
                    const struct node_avail *now, struct node_alloc *alloc,
                    struct device_alloc *entries)
{
    bool has_own_gpus = shape->gpus >= WHOLE && allowed->bookable == WHOLE;
    if (has_own_gpus && !shape_is_exclusive(shape)) {
        choose_for_whole_gpus(shape, allowed, now, alloc, entries);
        return;
    }

    // Where jobs share a GPU, it matters more which ones do. So here the cores follow the GPUs.
    alloc->device_count = devices_choose(shape, alloc->tasks, allowed, now, entries);
    sockets_choose_cores(shape, source_of_cores(alloc, allowed, now), alloc, entries);
}
