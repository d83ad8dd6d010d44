// Finds out whether restrictions are why a point falls short. It is simulated again without them.
#pragma once

#include "sim/study/point_cache.h"

// A new object, which docs/reference/output.md describes as `restrictions`. It is null if the point
// has none, or falls short in nothing.
json_t *try_without_restrictions(struct point_cache *cache, struct point_key key);

// A new list with the names of these.
json_t *restriction_names(restriction_set set);
