// Checks the instances of the pools that scale: their boots, notices and removals, and that every
// attempt ran on nodes that were up.
#pragma once

#include "sim/audit/auditor.h"

void audit_instances(struct auditor *auditor);
