// A snapshot is the jobs that a scheduler had at one moment. It is read as a trace, all of whose
// jobs arrive at that moment:
//
// - A running job is `already_running`. Its run time and its limit are what is left of its limit.
// - A waiting job has its limit as its run time.
// - What a job had behind it is in its request's source, as `prior_wait`, `prior_age` and
//   `prior_runtime`. So it was really submitted at `submit - prior_wait - prior_runtime`.
#pragma once

// The name of the trace format.
#define SNAPSHOT_FORMAT "snapshot"
