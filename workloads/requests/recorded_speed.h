// A log's run time is that on the hardware where the job ran. This finds the speed of that
// hardware, so that the job takes its recorded time there, and another time elsewhere.
#pragma once

#include "workloads/requests/request_builder.h"

// Returns the speed in millionths, or 0 if it is 1 or the job does not say where it ran. The first
// of these that matches some of the cluster decides: its nodes, the GPU model that it was given,
// and the GPU model and the partition that it asked for.
int64_t recorded_speed_find(struct request_builder *builder, const struct job_spec *spec);
