// The numbers of one trial, as the tree that summaries are made of. docs/results.md defines them.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// Each returns a new tree.

// Every figure that a goal can name is there, even for a trial that was only screened.
json_t *figures_of(const struct replication *run);

// Only `cluster`.
json_t *figures_of_cluster(const struct cluster *cluster);

json_t *figures_of_request(const struct request *request);

// What `show` reports.
json_t *figures_of_inputs(const struct replication *run);

// How every summary starts. `command` tells `report` what it is looking at.
json_t *summary_heading(const char *command, const struct scenario *scenario);
