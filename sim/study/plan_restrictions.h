// Finds out whether restrictions are why even the top of a line falls short. That point is
// simulated again without them.
#pragma once

#include "sim/study/plan_criteria.h"

// A new object, which docs/capacity.md describes as `restrictions`. It is null if the scenario has
// none, or if the top of the line falls short in nothing at this growth.
json_t *plan_try_without_restrictions(struct plan_grid *grid, size_t line, double growth);
