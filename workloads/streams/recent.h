// Most jobs ask only for tasks, CPUs and GPUs, and for as many as some job shortly before them.
// Remembering that job's request spares making it again, and finding it among all the requests.
// A zeroed memory is empty.
#pragma once

#include "base/util/array.h"
#include "workloads/requests/fields.h"

enum { RECENT_BITS = 8 };

struct recent_request {
    int64_t tasks, cpus, gpus; // as given; -1 where not
    uint32_t number; // in the workload; a newly found slot has NO_INDEX, for the caller to set
};

struct recent_requests {
    struct recent_request slots[1 << RECENT_BITS];
};

// What is remembered of jobs like this one, or NULL if it asks for more than that would tell.
// Users must not be told apart.
static inline struct recent_request *recent_request_like(struct recent_requests *recent,
                                                         const struct job_spec *spec)
{
    field_set plain = field_bit(FIELD_ID) | field_bit(FIELD_USER) | field_bit(FIELD_SUBMIT) |
                      field_bit(FIELD_RUNTIME) | field_bit(FIELD_LIMIT) | field_bit(FIELD_CANCEL) |
                      field_bit(FIELD_RECORDED_WAIT) | field_bit(FIELD_TASKS) |
                      field_bit(FIELD_CPUS) | field_bit(FIELD_GPUS);
    if (spec->given & ~plain)
        return NULL;
    struct recent_request key = {job_spec_number(spec, FIELD_TASKS, -1),
                                 job_spec_number(spec, FIELD_CPUS, -1),
                                 job_spec_number(spec, FIELD_GPUS, -1), NO_INDEX};
    uint64_t hash = (uint64_t)(key.tasks + 31 * key.cpus + 977 * key.gpus) * 0x9e3779b97f4a7c15U;
    struct recent_request *slot = &recent->slots[hash >> (64 - RECENT_BITS)];
    // No job has 0 tasks, so an unused slot never matches.
    if (slot->tasks != key.tasks || slot->cpus != key.cpus || slot->gpus != key.gpus)
        *slot = key;
    return slot;
}
