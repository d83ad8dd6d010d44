// What goals, tables and plots must agree on when they read a summary.
#pragma once

#include "base/io/json.h"

// Whether any job counts in the waits: one that was submitted after the warm-up, and not rejected.
bool summary_has_jobs(const json_t *summary);

// As json_figure, but the statistics of no jobs or requests, which a summary gives as 0, are NAN
// too.
double summary_figure(const json_t *summary, const char *name);

// Whether points that differ in this varied key still have the same jobs.
bool key_keeps_jobs(const char *key);

// Whether a study varies this key through rising numbers.
bool key_is_ordered(const json_t *study, const char *key);
