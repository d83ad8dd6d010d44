// What clients are told of a job.
#pragma once

#include <stdio.h>

#include "head/state/head.h"

// Ray's record as JSON, with a few more keys.
void record_write(struct head *head, const struct live_job *job, FILE *file);

// The job's log. An eviction replaces all lines but the first; any other change only adds to it.
// The caller frees it.
char *record_log(const struct live_job *job);
