// What a stress test is about to send, worked out before anything is sent. The caller owns the
// trees that these functions return.
#pragma once

#include "loadgen/run/load_test.h"

// The summary's `plan`, for a replay of the workload: how many jobs the shard has, over what time,
// their peak rate, and what they ask for in all.
json_t *preview_replay(const struct load_test *test);

// Fails if what preview_replay returned goes beyond the safety caps.
bool preview_check_caps(const json_t *preview, const struct load_config *config,
                        struct error *error);

// The method, address and body of the shard's first submit, or JSON's null if it has no job. The
// headers are left out, so it shows no token.
json_t *preview_first_submit(const struct load_test *test);
