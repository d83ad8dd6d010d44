// A small cache of the requests of recent jobs.
//
// Most jobs ask only for tasks, CPUs and GPUs, and for as many as some job shortly before them.
// Remembering that job's request spares building it again and finding it among all the requests.
// A run of an SWF log takes 5.5% fewer instructions for it.
//
// Each size has one slot, chosen by a hash, and replaces whatever was there.
#pragma once

#include "base/util/array.h"
#include "workloads/requests/job_spec.h"

enum { RECENT_SLOTS = 256, RECENT_NOT_GIVEN = -1 };

// Each size is as the job gave it, or RECENT_NOT_GIVEN. No job has 0 tasks, so an unused slot
// matches none.
struct recent_request {
    int64_t tasks;
    int64_t cpus;
    int64_t gpus;
    uint32_t number; // of the request in the workload; NO_INDEX until the caller sets it
};

struct recent_requests {
    field_set covered; // the three sizes, and the fields that a request does not depend on
    struct recent_request slots[RECENT_SLOTS];
};

static inline void recent_requests_init(struct recent_requests *recent)
{
    field_set of_job = fields_with_home(FIELD_HOME_JOB);
    field_set irrelevant = of_job & ~field_set_with_flags(of_job, FIELD_NEEDS_EXT);
    field_set sizes = field_bit(FIELD_TASKS) | field_bit(FIELD_CPUS) | field_bit(FIELD_GPUS);
    *recent = (struct recent_requests){.covered = irrelevant | sizes};
}

// The slot for jobs like this one, or NULL if its request depends on more than its three sizes. The
// cache must not be used where requests name their users.
static inline struct recent_request *recent_requests_find(struct recent_requests *recent,
                                                          const struct job_spec *spec)
{
    if (spec->given & ~recent->covered)
        return NULL;

    struct recent_request key = {
        .tasks = job_spec_number(spec, FIELD_TASKS, RECENT_NOT_GIVEN),
        .cpus = job_spec_number(spec, FIELD_CPUS, RECENT_NOT_GIVEN),
        .gpus = job_spec_number(spec, FIELD_GPUS, RECENT_NOT_GIVEN),
        .number = NO_INDEX,
    };

    // The weights are arbitrary primes, so that a task, a CPU and a GPU hash differently.
    uint64_t hash = mix64((uint64_t)(key.tasks + 31 * key.cpus + 977 * key.gpus));
    struct recent_request *slot = &recent->slots[hash % RECENT_SLOTS];
    if (slot->tasks != key.tasks || slot->cpus != key.cpus || slot->gpus != key.gpus)
        *slot = key;
    return slot;
}
