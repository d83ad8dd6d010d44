// The exports that a site's folder lacks, although they would change the results.
#pragma once

#include "sim/scenario/scenario.h"

// What is lost without an export of this kind. NULL if the folder has one, if it would change
// nothing, or if the cluster is not Slurm's.
const char *site_gap(const struct scenario *scenario, enum export_kind kind);

// Warns where the site's settings rest on a table that the folder lacks.
void site_gaps_warn(const struct scenario *scenario, struct warnings *warnings);
