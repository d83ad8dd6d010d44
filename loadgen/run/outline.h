// What a stress test is about to send, worked out before anything is.
#pragma once

#include "loadgen/run/campaign.h"

// The shard's jobs: how many, over what time, their peak rate, and what they ask for in all.
json_t *outline_of_replay(const struct campaign *campaign);

// Fails if the outline goes beyond the caps.
bool outline_check(const json_t *outline, const struct conduct *conduct, struct error *error);

// The method, address and body of the workload's first submit. It has no headers, and so no token.
json_t *outline_first_submit(const struct campaign *campaign);
