// The statistics of a run's waits, turnarounds and slowdowns: of all jobs, and of each stream, user
// and class of size.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Adds `wait`, `turnaround`, `bounded_slowdown`, `streams`, `users`, `recorded`, `size_unit` and
// `sizes`. They cover the submitted jobs from number `first` on, except those that were rejected or
// were already running at time 0. A group without jobs has only its count, unless no group has any.
void delays_add(json_t *figures, const struct replication *run, size_t first);
