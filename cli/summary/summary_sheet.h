// Makes a sheet from the summary of any command, and answers the questions about a summary on which
// the sheet and the plots must agree.
//
// A summary may come from a file, so nothing in this folder assumes that it has any key.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Fills in an empty sheet. `name` is what the user called the scenario, or NULL. The sheet borrows
// from both arguments. Returns false if the summary is of no known command.
bool sheet_fill(struct sheet *sheet, const json_t *summary, const char *name);

// The names of the figures that a sweep or a plan is about, by index from 0; NULL past the last.
// They are those of its goals, if it has any.
const char *study_shown_figure(const json_t *study, size_t index);

// The point of a study that has these keys and values, borrowed from the study; or NULL.
const json_t *study_point_with(const json_t *study, const json_t *set);

// The point of a plan that is its answer, borrowed from the plan; or NULL.
const json_t *plan_best_point(const json_t *plan);

// Whether a point of a study loses more of the work than its goals allow.
bool point_loses_work(const json_t *point);

// What a stress test is about to send: "100 jobs to Ray 2.54.0 at ...". It lives in the arena.
const char *stress_intent_words(struct arena *arena, const json_t *summary);

// How a step of a ramp went: "16 submits a second: held". It lives in the arena.
const char *ramp_step_words(struct arena *arena, const json_t *ramp, const json_t *step);

// Whether the figures of a run's users say anything that those of its streams do not.
bool run_shows_users(const json_t *summary);
