// Splits the totals in a row of a foreign trace into tasks.
//
// Such a trace tells what a job had in all, and the scheduler needs tasks that each fit a node. The
// job did run, so some split fits. The simplest that does is taken: equal tasks, one to a node; or
// a task for each GPU or CPU; or unequal bundles, one to a node.
#pragma once

#include "workloads/requests/request_builder.h"

// Rewrites the spec's size fields, unless it has `tasks` already. The spec may then borrow from the
// builder, until the next job. `needs_tasks` rules out bundles.
void job_spec_split_totals(struct request_builder *builder, struct job_spec *spec,
                           bool needs_tasks);

// Whether any node that such a row ran on, or else could have run on, has a GPU.
bool job_spec_reaches_gpus(struct request_builder *builder, const struct job_spec *spec);
