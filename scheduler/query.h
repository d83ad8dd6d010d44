// Questions to a scheduler about what fits, and why not. They are answered by the same fitting that
// starts jobs, and change no decision.
#pragma once

#include "scheduler/scheduler.h"

// What stands between a shape and its start: the first of these that holds.
enum cause {
    CAUSE_QUOTA,      // or its array's throttle
    CAUSE_DOWN,       // it does not fit, but would if every node were up
    CAUSE_FULL,       // too little is free in sum, where it may run: of GPUs, or else of CPUs
    CAUSE_FRAGMENTED, // enough is, but not in this shape, even without the other resources
    CAUSE_CPU,        // the GPUs are there, but their nodes lack this
    CAUSE_MEMORY,
    CAUSE_GPU_MEMORY,
    CAUSE_RESOURCES,
    CAUSE_QUEUE, // it fits
    SCHEDULER_CAUSES,
};

enum cause query_cause(struct scheduler *scheduler, uint32_t number);

// In GPUs, or for a shape that wants none in CPUs.
struct supply {
    bool is_of_gpus;
    int64_t needed, free; // by all its tasks; on all the nodes where it could run
};

struct supply query_supply(struct scheduler *scheduler, uint32_t number);

// These look at every node.
struct vacancy {
    int64_t slots;        // for its tasks, in all
    int64_t best_node;    // the most GPUs, or CPUs, that one task could have
    int64_t cpus, memory; // the most that a task could have beside its GPUs
};

struct vacancy query_vacancy(struct scheduler *scheduler, uint32_t number);

struct leftover {
    int64_t cpus, gpus;
    double memory; // on the nodes that state theirs
};

struct leftover query_leftover(const struct scheduler *scheduler);

// The free GPUs that the typical expected job could not use, as `fgd` counts them.
double query_fragmented(struct scheduler *scheduler, const int64_t *jobs_by_shape);

// The first waiting job; its ticket is NO_INDEX if there is none.
struct waiter {
    uint32_t ticket, shape;
};

struct waiter query_first(const struct scheduler *scheduler);

// What the waiting jobs want of the GPUs. It borrows the scheduler. Amounts are ten-thousandths.
struct gpu_demand *gpu_demand_create(struct scheduler *scheduler);
void gpu_demand_destroy(struct gpu_demand *demand);

// Takes in the scheduler's present state. All idle GPUs are then unclaimed.
void gpu_demand_update(struct gpu_demand *demand);

// In queue order, each waiting job claims up to what it asks for, of the idle GPUs that it could
// ever be given. What it gets is added under its cause, in physical GPUs.
void gpu_demand_claim_for_queue(struct gpu_demand *demand, double by_cause[SCHEDULER_CAUSES]);

// The same for so many jobs of one shape that are not queued. Returns what they get.
double gpu_demand_claim(struct gpu_demand *demand, uint32_t number, size_t jobs);

// Waiting jobs that find too few GPUs free.
struct gpu_shortage {
    uint32_t shape;        // of one of them
    const uint8_t *usable; // by pool, a bit for each kind of device that they could be given
    double gpus;           // what they ask for in all
};

typedef ARRAY(struct gpu_shortage) gpu_shortage_list;

// Appends to the list. The scheduler owns each `usable`.
void gpu_demand_list_shortages(struct gpu_demand *demand, gpu_shortage_list *shortages);
