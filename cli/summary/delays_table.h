// The table of a run's waits, turnarounds and slowdowns.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// The number of jobs whose waits count in the summary of a run.
double measured_job_count(const json_t *summary);

// Whether the run measured jobs with GPUs and also jobs without.
bool has_gpu_and_cpu_jobs(const json_t *summary);

// Adds the table. It also splits the waits by each grouping that has several groups.
void add_delays_table(struct sheet *sheet, const json_t *summary);
