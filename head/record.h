// What clients are told of a job.
#pragma once

#include <stdio.h>

#include "head/head.h"

// Ray's record as JSON, with a few more keys.
void record_write(struct head *head, const struct live_job *job, FILE *file);

// The job's log, to which each change of state only adds. The caller frees it.
char *record_log(const struct live_job *job);
