// A job's log. The head runs no command, so the log tells what happened to the job: its submit, its
// last eviction, its start and its end. It is not stored, but made from the job when asked for.
#pragma once

#include "head/state/job.h"

// Returns the log, which the caller frees. An eviction replaces all its lines but the first. Any
// other change to the job only adds to it.
char *job_log_format(const struct live_job *job);
