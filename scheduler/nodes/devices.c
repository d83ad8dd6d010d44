#include "scheduler/nodes/devices.h"

#include <string.h>

// For a node that is not plain. Lower is better: first an idle device where devices are shared;
// then one that stays within one whole, the tightest of those; and then the one booked least.
static int64_t device_rank(const struct node_avail *now, int32_t device, int64_t times_taken,
                           int32_t amount)
{
    int64_t booked = now->bookable - now->device_free[device] + times_taken * amount;
    if (booked == 0 && now->is_idle_first)
        return INT64_MIN;

    // A reservation may rank a device that has no room yet. That one is the tightest of all.
    if (booked + amount <= WHOLE || now->bookable == WHOLE)
        return -booked;
    return WHOLE + booked;
}

// Gives out one device at a time. No device is taken more times than there are tasks, so that each
// task can have distinct ones.
static uint32_t choose_one_by_one(const struct shape *shape, int64_t tasks,
                                  const struct node_avail *allowed, const struct node_avail *now,
                                  struct device_alloc *devices)
{
    int32_t amount = shape_gpu_per_device(shape);
    int32_t times_taken[CLUSTER_MAX_GPUS_PER_NODE];
    memset(times_taken, 0, (size_t)allowed->device_count * sizeof *times_taken);

    for (int64_t left = tasks * shape_devices_per_task(shape); left > 0; left--) {
        int32_t best = 0;
        int64_t best_rank = INT64_MAX;
        for (int32_t device = 0; device < allowed->device_count; device++) {
            int64_t rank = device_rank(now, device, times_taken[device], amount);
            if (rank >= best_rank)
                continue;
            if (times_taken[device] < min_i64(avail_device_slots(allowed, shape, device), tasks)) {
                best = device;
                best_rank = rank;
            }
        }
        times_taken[best]++;
    }

    uint32_t count = 0;
    for (int32_t device = 0; device < allowed->device_count; device++) {
        if (times_taken[device] > 0) {
            devices[count].device = device;
            devices[count].amount = times_taken[device] * amount;
            count++;
        }
    }
    return count;
}

static void insert_in_order(struct device_alloc *devices, uint32_t count, struct device_alloc added)
{
    uint32_t index = count;
    while (index > 0 && devices[index - 1].device > added.device) {
        devices[index] = devices[index - 1];
        index--;
    }
    devices[index] = added;
}

// Among the devices that have `amount` in `allowed`: the least that is free now, above `above`.
static int32_t next_tightest(const struct node_avail *allowed, const struct node_avail *now,
                             int32_t amount, int32_t above)
{
    int32_t tightest = INT32_MAX;
    for (int32_t device = 0; device < allowed->device_count; device++) {
        int32_t free = now->device_free[device];
        if (allowed->device_free[device] >= amount && free > above && free < tightest)
            tightest = free;
    }
    return tightest;
}

// Fills the devices in rounds, one for each distinct amount that is free, the tightest first.
// Whole GPUs mostly need only one round.
static uint32_t choose_on_plain_node(const struct shape *shape, int64_t tasks,
                                     const struct node_avail *allowed, const struct node_avail *now,
                                     struct device_alloc *devices)
{
    int32_t amount = shape_gpu_per_device(shape);
    int64_t left = tasks * shape_devices_per_task(shape);
    uint32_t count = 0;

    int32_t free = -1;
    while (left > 0) {
        free = next_tightest(allowed, now, amount, free);
        for (int32_t device = 0; device < allowed->device_count && left > 0; device++) {
            if (now->device_free[device] != free || allowed->device_free[device] < amount)
                continue;

            int32_t taken = (int32_t)min_i64(left, allowed->device_free[device] / amount);
            struct device_alloc added = {.device = device, .amount = taken * amount};
            insert_in_order(devices, count, added);
            count++;
            left -= taken;
        }
    }
    return count;
}

// What choose_on_plain_node comes to for whole GPUs that are all free now.
static uint32_t choose_first_idle(const struct node_avail *avail, int64_t wanted,
                                  struct device_alloc *devices)
{
    uint32_t count = 0;
    for (int32_t device = 0; count < wanted; device++) {
        if (avail->device_free[device] == WHOLE) {
            devices[count] = (struct device_alloc){.device = device, .amount = WHOLE};
            count++;
        }
    }
    return count;
}

uint32_t devices_choose(const struct shape *shape, int64_t tasks, const struct node_avail *allowed,
                        const struct node_avail *now, struct device_alloc *devices)
{
    const struct layout *layout = shape_layout(shape);
    if (layout->takes_node) {
        for (int32_t device = 0; device < allowed->device_count; device++)
            devices[device] = (struct device_alloc){.device = device, .amount = WHOLE};
        return (uint32_t)allowed->device_count;
    }

    if (!shape->gpus)
        return 0;
    if (layout->gpus_are_per_node)
        tasks = 1;

    if (allowed->is_plain && allowed == now && shape->gpus >= WHOLE)
        return choose_first_idle(now, tasks * shape_devices_per_task(shape), devices);
    if (allowed->is_plain)
        return choose_on_plain_node(shape, tasks, allowed, now, devices);
    return choose_one_by_one(shape, tasks, allowed, now, devices);
}
