// Checks that the bill in a run's figures is the time of its nodes.
#pragma once

#include "base/io/json.h"
#include "sim/audit/auditor.h"

// The instances and the attempts must be sound.
void audit_bill(struct auditor *auditor, const json_t *figures);
