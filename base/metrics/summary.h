// Questions about a summary that goals, tables and plots must all answer in the same way.
#pragma once

#include "base/io/json.h"

// Whether any job counts in the waits: one that was submitted after the warm-up, and not rejected.
bool summary_has_jobs(const json_t *summary);

// Whether this part of a summary is a group without any job.
bool summary_group_is_empty(const json_t *group);

// Whether the load generator itself was the limit of a stress test, a ramp or a ramp's step.
bool summary_is_void(const json_t *summary);

// The number under any name, declared or not; NAN if it is absent or was not measured. A summary
// gives the statistics of no jobs or no requests as 0, and those count as not measured.
double summary_figure(const json_t *summary, const char *name);

// The [low, high] of a figure's 95% confidence interval, borrowed from the summary; or NULL.
const json_t *summary_interval(const json_t *summary, const char *name);

// Whether the points of a study that differ in this varied key still have the same jobs.
bool key_keeps_jobs(const char *key);

// Whether a study varies this key through rising numbers.
bool key_is_ordered(const json_t *study, const char *key);
