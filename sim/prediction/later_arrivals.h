// Draws the jobs that arrive after a moment. They are those that arrived after the same weekday and
// time of day in an earlier week of the history. A history of under a week gives an earlier day.
#pragma once

#include <gsl/gsl_rng.h>

#include "sim/prediction/queue_state.h"

// Whether the history has a week or a day to draw from.
bool later_arrivals_are_known(const struct queue_state *state);

// Replaces the arrivals in the state's workload. Successive turns take successive weeks, from the
// latest back, and then begin again.
void later_arrivals_draw(struct queue_state *state, size_t turn, gsl_rng *rng);
