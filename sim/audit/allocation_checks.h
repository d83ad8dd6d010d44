// Checks that an attempt holds what its job asked for: the right nodes, tasks and GPUs. Whether
// they were free is left to the replay.
#pragma once

#include "sim/audit/auditor.h"

// Returns the first fault in the attempt's allocations, or AUDIT_OK. `last_attempt_on` has, by
// node, the last attempt that was seen there, or NULL. It is brought up to date.
enum audit_fault audit_allocations(const struct auditor *auditor, const struct attempt *attempt,
                                   const struct attempt **last_attempt_on);
