// The limit on lost work. A cluster that rejects its large jobs, or on which jobs fail, has short
// waits; so a point may lose at most 1% of the work, unless a goal sets a bound of its own.
#pragma once

#include "base/metrics/goal.h"

#define MAX_WORK_LOST 0.01

// Whether a goal bounds the rejected jobs or work, and so allows some.
bool goals_allow_rejections(struct goals goals);

// Whether the losses that no goal bounds come to more than the limit.
bool exceeds_loss_limit(const json_t *summary, struct goals goals);

// The same, as a point's summary has it on record.
static inline bool loses_work(const json_t *summary)
{
    return json_is_true(json_object_get(summary, "loses_work"));
}
