// Questions to a scheduler about what fits, and why not. They are answered by the same fitting that
// starts jobs, and they change no decision. `number` is always that of a shape.
//
// A shape's main resource is GPUs, or if it wants none, CPUs. Amounts are in the units of
// base/util/units.h.
#pragma once

#include "base/util/error.h"
#include "scheduler/scheduler.h"

// What keeps a job of some shape from starting: the first of these that holds.
enum cause {
    CAUSE_QUOTA,       // its user's quota, or its throttle
    CAUSE_LIMIT,       // a limit of its account or its QOS
    CAUSE_LICENCE,     // too few of a licence are free
    CAUSE_RESERVATION, // it would fit but for a reservation, or its own has not begun
    CAUSE_BOOT,        // it would fit on nodes that are booting, or that could be launched
    CAUSE_DOWN,        // it does not fit, but would if every node were up
    CAUSE_FULL,        // where it may run, too little of its main resource is free in sum
    CAUSE_FRAGMENTED, // enough is free, but not so that its tasks fit, even without other resources

    // The main resource is there, but the nodes that have it lack this.
    CAUSE_CPU,
    CAUSE_MEMORY,
    CAUSE_GPU_MEMORY,
    CAUSE_RESOURCES,

    CAUSE_QUEUE, // it fits, and waits only for its turn
    SCHEDULER_CAUSES,
};

enum cause query_cause(struct scheduler *scheduler, uint32_t number);

// The same for one waiting job. Unlike a shape, a job has a limit, so reservations can hold it.
enum cause query_job_cause(struct scheduler *scheduler, uint32_t ticket);

// For a shape that does not fit: what the nodes that are up lack. It is CAUSE_FULL or a later
// cause.
enum cause query_cause_on_up_nodes(struct scheduler *scheduler, uint32_t number);

// Whether its cause is a quota, a limit or a licence, and it would fit now but for that.
bool query_is_held_despite_room(struct scheduler *scheduler, uint32_t number);

// Names the limit, licence or reservation that is the cause, and whose it is: "the limit of 16 GPUs
// for each user in the QOS normal (alice has 12 GPUs)". Under CAUSE_FRAGMENTED it names what the
// switches or sockets lack: "nodes under one switch". False if there is nothing to name.
bool query_obstacle(struct scheduler *scheduler, uint32_t number, struct error *words);

// The same for one waiting job.
bool query_job_obstacle(struct scheduler *scheduler, uint32_t ticket, struct error *words);

typedef ARRAY(uint32_t) ticket_list;

// Appends the tickets of the running jobs that fill the limit or hold the licence that is the job's
// cause. It looks at every running job.
void query_job_rivals(struct scheduler *scheduler, uint32_t ticket, ticket_list *rivals);

// Appends the tickets of all waiting jobs, held ones too, in the order that the queue has at `now`.
// Unlike the other questions, it brings that order up to date, so it is for the end of a run.
void query_queue_order(struct scheduler *scheduler, int64_t now, ticket_list *tickets);

// A shape's main resource, in sum.
struct supply {
    bool is_of_gpus;
    int64_t needed; // by all its tasks
    int64_t free;   // on all the nodes where it could run
};

struct supply query_supply(struct scheduler *scheduler, uint32_t number);

// What single nodes have free for a shape's tasks. Finding it looks at every node.
struct vacancy {
    int64_t slots;     // on all nodes together
    int64_t best_node; // the most of the main resource that one task could have
    int64_t cpus;      // the most on a node that has the main resource for a task
    int64_t memory;    // the most on a node that has both that and the CPUs
};

struct vacancy query_vacancy(struct scheduler *scheduler, uint32_t number);

// How many of the shape's tasks an empty node of the pool holds. Of several parts, the most counts.
int64_t query_slots_on_empty_node(struct scheduler *scheduler, uint32_t number, uint32_t pool);

// What is free on all nodes that are up. Finding it looks at every node.
struct leftover {
    int64_t cpus;
    int64_t gpus;
    double memory; // on the nodes that state theirs
};

struct leftover query_leftover(const struct scheduler *scheduler);

// What the running jobs hold, also on nodes that take no further job. It looks at every node.
struct cpu_gpu_count query_allocated(const struct scheduler *scheduler);

// The free GPUs that a typical task of this mix could not use, as `fgd` counts them.
double query_fragmented(struct scheduler *scheduler, const int64_t *jobs_by_shape);

struct waiting_job {
    uint32_t ticket; // NO_INDEX if no job waits
    uint32_t shape;
};

// The first waiting job. A held one counts only if all are held.
struct waiting_job query_first(const struct scheduler *scheduler);

// What the waiting jobs want of the GPUs. It borrows the scheduler.
struct gpu_demand *gpu_demand_create(struct scheduler *scheduler);
void gpu_demand_destroy(struct gpu_demand *demand);

// Takes in the scheduler's present state. All idle GPUs are then unclaimed.
void gpu_demand_update(struct gpu_demand *demand);

// In queue order, each waiting job claims up to what it asks for, of the idle GPUs that it could
// ever be given. What it gets is added under its cause, in physical GPUs.
void gpu_demand_claim_for_queue(struct gpu_demand *demand, double by_cause[SCHEDULER_CAUSES]);

// The same for so many jobs of one shape that are not in the queue. Returns what they get.
double gpu_demand_claim(struct gpu_demand *demand, uint32_t number, size_t jobs);

// Waiting jobs of one class that find too few GPUs free.
struct gpu_shortage {
    uint32_t shape;        // of one of them
    const uint8_t *usable; // by pool, a bit for each kind of device that they could be given
    double gpus;           // what they ask for in all
};

typedef ARRAY(struct gpu_shortage) gpu_shortage_list;

// Appends to the list. The scheduler owns each `usable`.
void gpu_demand_list_shortages(struct gpu_demand *demand, gpu_shortage_list *shortages);
