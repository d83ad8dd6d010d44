// The answer of a sweep that trades cost against wait, as one over an autoscaler's settings does.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// A new list with the points on the sweep's frontier, from the cheapest. It shares them with the
// sweep, and is empty if the sweep has no frontier.
json_t *sweep_frontier(const json_t *sweep);

// Sets the answer of a sweep without goals, and returns the point that it recommends, or NULL.
const json_t *answer_on_frontier(struct sheet *sheet, const json_t *sweep, const json_t *frontier);

// Names a point that may cost no more than the chosen one, and is as good, if there is any.
void explain_cost_noise(struct sheet *sheet, const json_t *sweep, const json_t *chosen);
