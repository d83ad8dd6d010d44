// The sentence that tells a user why a job waits, or how it ended.
//
// It is written to a `struct error`, although it reports no failure, because that holds a long text
// and keeps it valid UTF-8.
#pragma once

#include "head/state/head.h"

// Describes a job in any state. For one that waits, it asks the head's scheduler why.
void job_message_write(struct head *head, const struct live_job *job, struct error *message);

// Describes a job that has finished.
void job_message_write_ending(const struct live_job *job, struct error *message);
