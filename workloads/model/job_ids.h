// Every job's id as text, each different. Only output needs these, so they are made on demand.
#pragma once

#include "base/util/warnings.h"
#include "workloads/model/workload.h"

struct job_ids {
    struct intern texts;
    uint32_t *of_job;
};

// An id that is taken already gets "#2", "#3" and so on; given ids choose before generated ones.
void job_ids_init(struct job_ids *ids, const struct workload *workload, struct warnings *warnings);
void job_ids_free(struct job_ids *ids);

static inline const char *job_id(const struct job_ids *ids, size_t job)
{
    return intern_at(&ids->texts, ids->of_job[job]);
}
