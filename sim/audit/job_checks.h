// The checks that look at one job at a time: its attempts follow from one another, and its times
// and final state follow from them.
#pragma once

#include "sim/audit/auditor.h"

// Reports at most one fault for each attempt, and one for each job. Nothing may be acquired yet.
void audit_jobs(struct auditor *auditor);
