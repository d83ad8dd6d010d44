// For how long to hold each job of a trace after its submit, before it may start. The jobs are
// known by their hashes, so the holds apply to any workload that is built from the same
// streams. A zeroed table is empty.
#pragma once

#include "workloads/model/workload.h"

struct job_holds {
    struct intern hashes;
    ARRAY(int64_t) times; // by the number of the hash
};

void job_holds_add(struct job_holds *holds, const struct workload *workload, const struct job *job,
                   int64_t time);

// Puts each job's hold in place of its recorded wait, and has the workload say so.
void job_holds_apply(const struct job_holds *holds, struct workload *workload);

void job_holds_free(struct job_holds *holds);
