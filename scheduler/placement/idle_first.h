// Placement on a cluster with shared GPUs: a job shares a device only when no suitable one is idle.
// That changes where a job goes, never whether it fits. docs/simulate/gpus.md gives the rule.
#pragma once

#include "scheduler/nodes/fit.h"
#include "scheduler/placement/node_search.h"

// The same shape, but a shared device has a slot for it only while the device is idle. The copy is
// made in `arena` and kept with the shape, since the rules that learn know a shape by its address.
struct shape *shape_on_idle_devices(struct shape *shape, struct arena *arena);

// Places a job for which the idle devices are too few, on the nodes that are booked least. It
// completes the search's gang and divides the tasks. `on_idle` is from shape_on_idle_devices.
void place_on_least_booked(struct node_search *search, const struct shape *on_idle);
