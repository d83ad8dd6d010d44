// Makes a sheet of any command's summary.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// `name` is what the user called the scenario, or NULL. The sheet borrows from both.
// False if the summary is of no known command.
bool view_summary(struct sheet *sheet, const json_t *summary, const char *name);

// The figures that a sweep or a plan is about, by index from 0; NULL past the last.
const char *view_shown_figure(const json_t *study, size_t index);

// The point of a plan that is its answer, or NULL.
const json_t *view_best_point(const json_t *plan);

// Whether a point of a study loses more of the work than its goals allow.
bool point_loses_work(const json_t *point);

// "100 jobs to Ray 2.54.0 at ...": what a stress test is about to send.
const char *view_intent_words(struct arena *arena, const json_t *summary);

// "16/s: held", for a step of a ramp.
const char *view_step_words(struct arena *arena, const json_t *ramp, const json_t *step);

// Whether a run's users say anything that its streams do not.
bool view_shows_users(const json_t *summary);
