// Judges the figures of a stress test, or of one step of a ramp.
//
// The head has held if every goal is met and there is no fault. A fault is a figure that ought to
// be 0 and is not: a finding of the audit, failed requests, or jobs that piled up. A goal on such a
// figure replaces that rule. A result is void if the generator, and not the head, limited it:
// see lag.h.
#pragma once

#include "base/metrics/goal.h"

// A goal may name any figure of a tally. With `has_starts`, as for a ramp of the rate, it may name
// those of a step's starts too. The goals live in `arena`, and borrow the texts.
bool verdict_parse_goals(struct goals *goals, const char *const *texts, size_t count,
                         bool has_starts, struct arena *arena, struct error *error);

// Adds `goals`, `faults` and `held` to the figures, and returns `held`.
bool verdict_judge(struct goals goals, json_t *figures);

// Judges a step, whose figures include its `level` and the level that it `reached`. Beside what
// verdict_judge adds, it adds `void`, and `gave_way` with the names of the figures that fell short.
// A void step has not held.
void verdict_judge_step(struct goals goals, json_t *step);
