// Writes jobs.csv: a row for each job of a run. docs/reference/output.md describes the columns.
#pragma once

#include <stdio.h>

#include "sim/engine/replication.h"
#include "workloads/model/job_ids.h"

// The run must have kept its history.
void jobs_file_write(const struct replication *run, const struct job_ids *ids, FILE *file);
