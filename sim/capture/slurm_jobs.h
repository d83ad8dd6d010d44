// Takes the kept fields from what `scontrol show job` prints, on several lines for each job.
#pragma once

#include "sim/capture/records.h"

// `nodes` tells which generic resources the site has. It may be empty.
void output_read_jobs(struct records *jobs, const char *output, const struct records *nodes);
