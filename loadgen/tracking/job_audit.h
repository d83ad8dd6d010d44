// Audits the jobs of a stress test. It turns the evidence in the ledger into what the results say
// of each job: its final state, its findings and its wait.
#pragma once

#include <stdio.h>

#include "loadgen/tracking/ledger.h"
#include "loadgen/tracking/tally.h"
#include "workloads/model/job_ids.h"

// What a simulation of the same workload predicts for one job.
struct job_prediction {
    int64_t wait; // NEVER if the job was rejected, or never submitted
    bool has_failed;
};

// The workload that a test's jobs are made from, with its times on the wall clock.
struct test_workload {
    const struct workload *workload;
    const struct job_prediction *predictions; // one for each of its jobs; or NULL
};

struct job_findings {
    bool has[JOB_FINDINGS];
    size_t count;
};

struct job_findings job_audit_findings(const struct ledger *ledger, const struct tracked_job *job);

// Adds to the tally every job that had not been closed before `since`. A job that is open and has
// not started counts with its wait until `now`.
void job_audit_count(const struct ledger *ledger, struct test_workload source, int64_t since,
                     int64_t now, struct tally *tally);

// Writes jobs.csv. If `ids` is NULL, as for a ramp, each job has its tag for an id.
void job_audit_write_csv(const struct ledger *ledger, struct test_workload source,
                         const struct job_ids *ids, FILE *file);
