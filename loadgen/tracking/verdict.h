// Whether the figures of a stress test, or of one step of a ramp, are good enough.
#pragma once

#include "base/metrics/goal.h"

// Goals may name any figure that a tally has; and for a ramp of the rate, those of a step's starts.
bool verdict_parse_goals(struct goals *goals, const char *const *texts, size_t count,
                         bool has_starts, struct arena *arena, struct error *error);

// Adds `goals`; `faults`, the names of the findings, failed requests and pile-up that no goal
// speaks of; and `held`, which it returns: that there is neither a missed goal nor a fault.
bool verdict_judge(struct goals goals, json_t *figures);

// Whether the generator, and not the head, limited what the figures show.
bool verdict_is_void(const json_t *figures);

// For figures that were judged. Adds a fault, and is false, if more than that share of the jobs was
// rejected and no goal is about that.
bool verdict_check_rejections(struct goals goals, json_t *figures, double most_share);
