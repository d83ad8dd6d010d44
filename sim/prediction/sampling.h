// Chooses the past moments, and the jobs that waited then, at which simulated starts are compared
// with real ones. A moment is a job's submit, so busy times count as often as users meet them.
#pragma once

#include "sim/prediction/queue_state.h"

// The job of the past at whose submit the sample of this number is taken. However many samples are
// taken, they are spread evenly over the jobs from `first` up to `end`.
size_t sampled_job(size_t sample, size_t first, size_t end);

enum { MAX_SAMPLED_JOBS = 6 };

// Chooses some of the waiting jobs of a state of the past, in ascending order. The last is the job
// that has just been submitted. Returns how many there are.
size_t sample_waiting_jobs(const struct queue_state *state, uint32_t jobs[MAX_SAMPLED_JOBS]);
