// Checks that an attempt began on nodes that were open to its job: up, not draining, not reserved
// for others, and near enough to one another.
#pragma once

#include "sim/audit/auditor.h"

// Returns the first such fault of an attempt that starts now, or AUDIT_OK.
enum audit_fault audit_places(const struct auditor *auditor, const struct attempt *attempt);

// How many racks, or leaf switches, the attempt is spread over. It is 1 if the cluster has none.
int64_t audit_rack_count(const struct auditor *auditor, const struct attempt *attempt);
