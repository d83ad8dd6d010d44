// The names of a workload's jobs, while it is being built.
//
// A name matters only to a job with the dependency `singleton`, and in a large trace every job may
// have its own. So a request gets its job's name only if some such job has that name too, which is
// known only after the last stream. A zeroed list is empty.
#pragma once

#include "workloads/model/workload.h"

BEGIN_COMPARED_AS_BYTES

// Which job it is, wherever in the workload it may be moved.
struct job_key {
    uint32_t id;
    uint16_t stream;
    uint16_t id_kind;
};

END_COMPARED_AS_BYTES

struct named_job {
    struct job_key key;
    uint32_t name; // an index into `texts`
};

struct job_names {
    struct intern texts;
    ARRAY(struct named_job) jobs;
};

// For a job whose request lacks its name.
void job_names_add(struct job_names *names, const struct job *job, const char *name);

// Gives the jobs whose names matter a request with that name.
void job_names_apply(const struct job_names *names, struct workload *workload);

void job_names_free(struct job_names *names);
