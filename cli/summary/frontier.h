// Picks from a plan's points the few that a reader can choose among. Each function returns a new
// list, whose items are shared with the plan.
#pragma once

#include "base/io/json.h"

// The frontier: for each combination of the other keys, the point with the lowest value of the
// searched key that meets the goals. One that only adds nodes to another is left out.
json_t *plan_frontier(const json_t *plan);

// The points that differ from the answer only in the searched key, by rising value. Without an
// answer, they are those of the combination that came closest.
json_t *plan_main_line(const json_t *plan);

// The combinations of the other keys for which no value meets the goals, each as a `set`.
json_t *plan_hopeless_combinations(const json_t *plan);
