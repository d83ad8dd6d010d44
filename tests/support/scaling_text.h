// How the pools of a scenario scale, as one line that a test can compare.
#pragma once

#include "tests/support/sandbox.h"

// Runs `headroom show` with these arguments. The result is like "own 4, cloud 0-9 boot 180 idle 60
// spot 7200/120, together 5": a fixed pool has only its nodes, and times are in seconds.
const char *scaling_of(const char *arguments);
