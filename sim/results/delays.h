// Waits, turnarounds and slowdowns: of all jobs, of each stream, user and size.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `wait`, `turnaround`, `bounded_slowdown`, `streams`, `users`, `recorded`, `size_unit` and
// `sizes`, over the submitted jobs from `first` on that were not rejected. A group without jobs has
// only its count, unless no group has any.
void delays_add(json_t *figures, const struct replication *run, size_t first);
