// Reads the options of `stress` that say what to send, and how.
#pragma once

#include "cli/command.h"
#include "loadgen/run/ramp.h"

struct stress_settings {
    int64_t speed;
    bool has_ramp;
    struct ramp ramp;
};

// Sets all that a campaign's caller must, but for its source and `until`.
bool stress_options_read(struct campaign *campaign, struct stress_settings *settings,
                         struct call *call);
