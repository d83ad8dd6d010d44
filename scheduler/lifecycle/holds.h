// How jobs enter the queue, at once or after being held. This is what lifecycle.c needs of that;
// lifecycle.h has what drivers need.
#pragma once

#include "scheduler/lifecycle/lifecycle.h"

// Gives a job that is in the life cycle its place in the heap of ends, if it has a time to end.
static inline void lifecycle_update_end(struct lifecycle *lifecycle,
                                        const struct lifecycle_job *job)
{
    int64_t end = lifecycle_job_end_time(job);
    if (end != NEVER)
        heap_set(&lifecycle->ends, job->slot, end, job->sequence);
}

// Holds a pending job that has a slot and no ticket, until its terms or its requeue let it go.
void holds_begin(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                 int64_t now);

// The held job is about to join the queue, or to end.
void holds_end(struct lifecycle *lifecycle, struct lifecycle_job *job);

// When a held job may join the queue; NEVER while that is not known.
int64_t holds_release_time(const struct lifecycle *lifecycle, const struct lifecycle_job *job);

// Each tells those who depend on the job. The first is for its first start only.
void holds_note_start(struct lifecycle *lifecycle, const struct lifecycle_job *job, int64_t now);
void holds_note_end(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now);
