// From the ledger to what the results say of each job.
#pragma once

#include "loadgen/tracking/ledger.h"
#include "loadgen/tracking/tally.h"
#include "workloads/model/job_ids.h"

// What a simulation of the same workload predicts for one job.
struct prediction {
    int64_t wait; // NEVER if the job was rejected, or never submitted
    bool has_failed;
};

// The jobs that a run's bookings are made from.
struct source {
    const struct workload *workload;
    const struct prediction *predictions; // one for each job of the workload; or NULL
};

// A bit for each enum audit_finding.
uint32_t audit_findings(const struct ledger *ledger, const struct booking *booking);

// Counts the bookings that were not closed before `since`. The waits of open ones count up to
// `now`.
void audit_count(const struct ledger *ledger, struct source source, int64_t since, int64_t now,
                 struct tally *tally);

// jobs.csv. Without `ids`, a job's id is its mark.
void audit_write(const struct ledger *ledger, struct source source, const struct job_ids *ids,
                 FILE *file);
