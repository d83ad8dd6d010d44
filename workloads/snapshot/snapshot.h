// A snapshot is the jobs that a scheduler had at one moment. It is read as a trace, all of whose
// jobs arrive at that moment:
//
// - A running job is `already_running`, and `running_on` its nodes. Its run time and its limit are
//   what is left of its limit.
// - A waiting job has its limit as its run time.
// - What a job had behind it is in its request's source, as `prior_wait`, `prior_age` and
//   `prior_runtime`. So it was really submitted at `submit - prior_wait - prior_runtime`.
//
// The moment is the stream's `from`, or else is inferred from the jobs.
//
// To read another scheduler's queue, write a reader that fills in a `struct snapshot`
// (snapshot_job.h), and give it a row of READERS in snapshot.c.
#pragma once

#include "workloads/traces/trace.h"

// Under priority/basic, priorities count down from just under 2^32, and are the queue's order.
#define LOWEST_BASIC_PRIORITY INT64_C(0xf0000000)

// Of several outputs for one queue, the one with the highest number says most. The start of the
// text is enough.
int snapshot_detail(const struct text *text);

// Whether the start of a snapshot shows any job.
bool snapshot_has_jobs(const struct text *text);
