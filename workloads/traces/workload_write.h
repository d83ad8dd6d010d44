// Writes a workload as Headroom's own CSV, which replays exactly. The caller checks the file for
// errors.
#pragma once

#include <stdio.h>

#include "workloads/model/job_ids.h"

// It has a column for every job field that a workload keeps.
void workload_write(const struct workload *workload, const struct job_ids *ids, FILE *file);

// For other files with a row for each job.

// Writes the cells id,stream,user, with a comma after each.
void csv_put_job_owner(const struct workload *workload, const struct job_ids *ids, size_t job,
                       FILE *file);

// Writes the cells tasks,cpus,memory_mib,gpus, with a comma after each.
void csv_put_job_size(const struct request *request, FILE *file);

// Writes seconds, or an empty cell for NEVER, and then `after`.
void write_time(int64_t time, FILE *file, char after);
