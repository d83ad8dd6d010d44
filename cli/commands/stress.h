// The parts of `stress` that lie outside stress.c, or serve `merge` too.
#pragma once

#include "cli/command.h"
#include "loadgen/run/campaign.h"

// Sets the call's outcome from a summary: unmet, or failed if the generator fell behind.
bool stress_conclude(const json_t *summary, struct call *call);

// --clean. The campaign has its options read.
bool stress_clean(struct campaign *campaign, struct call *call);
