// Ranks the values of one varied key, such as placement rules, by how full each gets the cluster.
// In a replication all values are offered the same jobs, so their differences are paired.
#pragma once

#include "sim/study/axis.h"

// `runs` has, for each value of the axis, the list of its replications' figures. `order` gets the
// values' indices, the best first. Returns a new object for the summary's `ranking`.
json_t *packing_rank(const struct axis *axis, const json_t *runs, size_t *order);
