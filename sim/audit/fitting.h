// Whether a request fits, by the rule of docs/policies.md: a node's slots are how many of the job's
// tasks it has room for, and the job fits when the slots add up to its tasks. Each question looks
// at every node.
#pragma once

#include "sim/audit/auditor.h"

// `nodes` is the auditor's `nodes` or its `empty_nodes`. Of a bundled request only the first group
// is tried, so for one of those only the answer "no" is certain.
bool audit_fits(struct auditor *auditor, const struct audit_node *nodes,
                const struct request *request);
