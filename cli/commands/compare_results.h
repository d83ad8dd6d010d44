// `headroom compare DIR DIR...`: sets saved results of `run` or of `stress` side by side, and says
// whether one is worse than the baseline.
#pragma once

#include "cli/command.h"

// Whether the operands of `compare` are result folders, and not one scenario.
bool operands_are_results(const struct call *call);

// Does all that the command does for such operands.
bool compare_results(struct call *call);
