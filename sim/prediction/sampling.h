// Chooses the past moments, and the jobs that waited then, at which simulated starts are compared
// with real ones. A moment is a job's submit, so busy times count as often as users meet them.
#pragma once

#include "sim/prediction/queue_state.h"

// The job from `first` up to `end` at whose submit a sample is taken. There are no more `samples`
// than jobs. They are spread evenly, also if the caller stops early.
size_t sampled_job(size_t sample, size_t samples, size_t first, size_t end);

enum { MAX_SAMPLED_JOBS = 6 };

// Chooses some of the waiting jobs of a state of the past, in ascending order. The last is the job
// that has just been submitted. Returns how many there are.
size_t sample_waiting_jobs(const struct queue_state *state, uint32_t jobs[MAX_SAMPLED_JOBS]);
