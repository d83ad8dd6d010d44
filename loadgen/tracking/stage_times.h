// Works out how long a job that runs as pods has spent in each stage.
#pragma once

#include "loadgen/tracking/ledger.h"
#include "loadgen/tracking/tally.h"

// Adds the job's stages to the tally. The one that it is still in counts with its time until `now`.
void stage_times_count(const struct ledger *ledger, size_t job_index, int64_t now,
                       struct tally *tally);

// The stage that the job was in at this time; JOB_STAGES if it slept, or had ended.
enum job_stage stage_at(const struct ledger *ledger, size_t job_index, int64_t time);
