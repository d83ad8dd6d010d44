// Writes the body of a submit for Ray's Jobs API.
#pragma once

#include "loadgen/targets/target.h"

// The key, in a job's metadata, of its tag.
#define RAY_TAG_KEY "headroom.mark"

// The strategy of the placement group that spreads the tasks as the request asks. NULL if Ray has
// none that does.
const char *ray_strategy_of(const struct request *request);

// Appends the body as JSON.
void ray_write_submit(byte_array *body, const struct target *target, const struct sleep_job *job);
