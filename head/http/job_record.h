// A job's record, as the Jobs API gives it to clients.
#pragma once

#include <stdio.h>

#include "head/state/head.h"

// Writes a JSON object with the members of Ray's JobDetails, and then a few of Headroom's own.
void job_record_write(struct head *head, const struct live_job *job, FILE *file);
