// Works out how long a job that runs as pods has spent in each stage.
#pragma once

#include "loadgen/tracking/ledger.h"
#include "loadgen/tracking/tally.h"

// Both are NEVER for a stage that the job has skipped or not come to, and for all of a ramp's
// ballast.
struct stage_times {
    int64_t spent[JOB_STAGES];
    int64_t ended[JOB_STAGES]; // also NEVER for the stage that the job is still in
};

// The stage that the job is still in counts with its time until `now`.
struct stage_times stage_times_of(const struct ledger *ledger, size_t job_index, int64_t now);

// Adds those times to the tally.
void stage_times_count(const struct ledger *ledger, size_t job_index, int64_t now,
                       struct tally *tally);

// The stage that the job was in at this time; JOB_STAGES if it slept, or had ended.
enum job_stage stage_at(const struct ledger *ledger, size_t job_index, int64_t time);
