// The kinds of value that the summary of `when` has in several places.
#pragma once

#include <jansson.h>

#include "workloads/model/workload.h"

// Sets KEY to the time in seconds from the snapshot, and KEY_at to its date by the site's clock.
// Both are null for NEVER.
void when_put_time(json_t *object, const char *key, int64_t time, const struct workload *workload);

// A new number of seconds; NULL for no limit.
json_t *when_limit_of(int64_t limit);

// A new text; NULL for one that is NULL or empty.
json_t *when_text_of(const char *text);
