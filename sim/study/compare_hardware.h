// How the hardware of an option differs from that of the scenario as it is.
#pragma once

#include "sim/study/study.h"

// A new object with the option's `purchase`, its `changes`, whether it
// `keeps_jobs`, and under `hardware` a list that describes each pool that has or had nodes. NULL
// with an error.
json_t *hardware_of_option(const struct study *study, size_t option, struct error *error);

// A new list like that `hardware`, for a point of any study; no node counts as added. NULL if the
// point cannot be read.
json_t *hardware_of_point(const struct study *study, size_t point);

// The item for this pool in an option's `hardware`, or NULL.
const json_t *hardware_find_pool(const json_t *option, const char *pool);

// Whether an error in the speed of `other` is one in that of `pool` too. Both are items of some
// option's `hardware`, and `pool` may be NULL. Options may give one name to different hardware.
bool hardware_shares_speed(const json_t *pool, const json_t *other);
