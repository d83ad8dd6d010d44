// Reads the options of `stress`.
#pragma once

#include "cli/command.h"
#include "loadgen/run/ramp.h"

// What the options say beyond the members of a struct load_test.
struct stress_settings {
    int64_t speed; // in millionths
    bool has_ramp;
    struct ramp ramp;
};

// Sets all that the caller of a load test must set, except for `run`, `source` and `until`.
bool stress_options_read(struct load_test *test, struct stress_settings *settings,
                         struct call *call);
