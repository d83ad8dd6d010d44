// The checks that go through time: nothing is overbooked, every interruption and failure has its
// cause, the head keeps to its model, and the policy keeps its guarantees.
#pragma once

#include "sim/audit/auditor.h"

// Replays the whole schedule, in which audit_jobs must have found no fault.
void audit_replay(struct auditor *auditor);
