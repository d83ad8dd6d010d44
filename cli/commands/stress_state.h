// One `headroom stress`, from reading its options to printing its results.
#pragma once

#include "cli/commands/stress_options.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "sim/engine/replication.h"

struct stress_command {
    struct call *call;
    struct stress_settings settings;
    struct inputs inputs;
    struct scenario scenario;
    struct replication run; // it has the workload, and the simulation of it
    struct load_test test;
    struct output output;
    uint64_t fingerprint; // of a test in shards
};

static inline bool stress_is_sharded(const struct stress_command *stress)
{
    return option_given(&stress->call->options, OPTION_SHARD);
}
