// Turns one replication into a tree of figures, of which summaries are made.
// base/metrics/figure_table.c declares the figures, and docs/reference/output.md defines them.
//
// Each function returns a new tree, which the caller owns.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

// The figures of a run. Every one that a goal can name is there, even if the replication was only
// screened and not run.
json_t *figures_of(const struct replication *run);

// Only the totals under `cluster`.
json_t *figures_of_cluster(const struct cluster *cluster);

// What a request asks for, as `explain` reports it.
json_t *figures_of_request(const struct request *request);

// What `show` reports: the cluster, the workload and the offered load.
json_t *figures_of_inputs(const struct replication *run);

// How every summary starts: the version, the seed and the policy. `command` tells `report` what
// kind of summary it is looking at.
json_t *summary_heading(const char *command, const struct scenario *scenario);

// A new text with the date of a time of the run, by the site's clock.
json_t *json_of_date(const struct workload *workload, int64_t time);
