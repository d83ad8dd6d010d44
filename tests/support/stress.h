// Runs `headroom stress` for a test.
#pragma once

#include "tests/support/sandbox.h"

// So many jobs, 10 ms apart. More of the stream's keys may follow, and then "}}'".
#define STEADY(count) "head-burst --workload '{load: {count: " #count ", arrivals: {every: 10ms}, "
#define BRIEF(count) STEADY(count) "runtime: 100ms}}' --poll 50ms "

// The summary. On a busy machine the generator may fall behind, which outranks the expected status
// and is no fault of the program's; then the figures must say so.
json_t *stress(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// "lost:2 stuck:1".
const char *findings_of(const json_t *summary);
