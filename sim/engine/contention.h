// What goes on inside the GPUs, which the scheduler never sees: jobs that slow each other, slices
// that are slower than a whole GPU, and memory that overflows. docs/simulate/gpus.md gives the
// model.
//
// Jobs join and leave their devices; then one call works out the new pace of the jobs on those
// devices. Its cost grows with those jobs, and with no others.
#pragma once

#include "scheduler/scheduler.h"
#include "workloads/model/workload.h"

// How much GPU is in use, in ten-thousandths of physical GPUs.
struct gpu_levels {
    double allocated; // a device counts once at most, however often it is booked
    double booked;    // what the jobs were given, which may be more than there is
    double busy;      // the part of the devices' time in which they compute
};

// NULL where none of this can matter: what is booked is then allocated and busy too. It borrows the
// cluster.
struct contention *contention_create(const struct cluster *cluster,
                                     const struct workload *workload);
void contention_destroy(struct contention *contention); // it may be NULL

// Puts a job on its devices. False, with nothing changed, if it would overflow a device's memory.
// The start's allocations and the request are borrowed until the job leaves.
bool contention_join(struct contention *contention, const struct start *start,
                     const struct request *request);
void contention_leave(struct contention *contention, uint32_t ticket);

typedef void slowdown_function(void *context, uint32_t ticket, double slowdown);

// Calls the function for each job whose slowdown has changed. A job that joins has a slowdown of 1.
void contention_update(struct contention *contention, slowdown_function *set_slowdown,
                       void *context);

struct gpu_levels contention_levels(const struct contention *contention);

// The part of `allocated` that is in one pool.
double contention_allocated_in(const struct contention *contention, uint32_t pool);
