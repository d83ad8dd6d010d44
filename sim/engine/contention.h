// What goes on inside the GPUs, which the scheduler never sees: jobs that slow each other, slices
// that are slower than a whole GPU, and memory that overflows. docs/sharing.md gives the model.
//
// Jobs join and leave; then one call works out the new pace of those whose company changed. That
// costs the jobs on the devices concerned, and no others.
#pragma once

#include "scheduler/scheduler.h"
#include "workloads/model/workload.h"

// In ten-thousandths of physical GPUs.
struct gpu_levels {
    double allocated; // a device counts once at most, however often it is booked
    double booked, busy;
};

// NULL where none of this can matter: what is booked is then allocated and busy too.
struct contention *contention_create(const struct cluster *cluster,
                                     const struct workload *workload);
void contention_destroy(struct contention *contention);

// False, with nothing changed, if the job would overflow a device's memory.
bool contention_join(struct contention *contention, const struct start *start,
                     const struct request *request);
void contention_leave(struct contention *contention, uint32_t ticket);

// Calls `retime` for each job that has joined, or whose slow-down has changed, since the last call.
void contention_settle(struct contention *contention,
                       void (*retime)(void *context, uint32_t ticket, double slowdown),
                       void *context);

struct gpu_levels contention_levels(const struct contention *contention);
