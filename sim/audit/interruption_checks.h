// Checks that each attempt which was interrupted had a cause that the policy allows, and that its
// job was then treated as the policy says.
#pragma once

#include "sim/audit/events.h"

// Call it once all the events of the instant have been applied.
void audit_interruptions(struct auditor *auditor, struct replay_instant instant);
