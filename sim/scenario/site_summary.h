// What `show` reports of a site's folder, and of the rules that a scenario has from there or of its
// own.
#pragma once

#include "base/io/json.h"
#include "sim/scenario/scenario.h"

// Adds `site` to the summary if the cluster is a folder, and `rules` if there are any.
void site_summary_put(json_t *summary, const struct scenario *scenario);

// If the scenario starts from a snapshot, this adds `snapshot`, with how many of its jobs run,
// wait, and are held among those.
void site_summary_put_snapshot(json_t *summary, const struct scenario *scenario,
                               const struct workload *workload);
