// Gives every job of a workload an id as text, each different from all the others. Only output
// needs these, so they are made on demand.
#pragma once

#include "base/util/bytes.h"
#include "base/util/warnings.h"
#include "workloads/model/workload.h"

struct job_ids {
    struct intern texts;
    uint32_t *of_job; // by job: the number of its id in `texts`
};

// An id that is taken already gets "#2", "#3" and so on. Ids that were given are assigned before
// generated ones, so that they are the last to need a suffix.
void job_ids_init(struct job_ids *ids, const struct workload *workload, struct warnings *warnings);
void job_ids_free(struct job_ids *ids);

// Appends the id that the job asks for, which another job may have too.
void job_put_wanted_id(byte_array *text, const struct workload *workload, const struct job *job);

// A hash by which a job of a trace is known again, also in another workload with the same stream.
uint64_t job_hash(const struct workload *workload, const struct job *job);

// The text lives as long as `ids`.
static inline const char *job_id(const struct job_ids *ids, size_t job)
{
    return intern_at(&ids->texts, ids->of_job[job]);
}
