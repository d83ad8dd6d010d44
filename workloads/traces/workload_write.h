// Writes a workload as Headroom's own CSV, which replays exactly.
#pragma once

#include <stdio.h>

#include "workloads/model/job_ids.h"

void workload_write(const struct workload *workload, const struct job_ids *ids, FILE *file);

// For other files with a row for each job. Each writes its cells and a comma after every one.
void write_job_owner(const struct workload *workload, const struct job_ids *ids, size_t job,
                     FILE *file);                               // id,stream,user
void write_job_size(const struct request *request, FILE *file); // tasks,cpus,memory_mib,gpus

// Seconds, or an empty cell for NEVER.
void write_time(int64_t time, FILE *file, char after);
