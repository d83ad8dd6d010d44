// The scenario that a command line names, with its overrides applied.
#pragma once

#include "cli/command.h"
#include "sim/scenario/scenario.h"

struct inputs {
    const char *name;
    const struct doc *root;
    struct file_cache file_cache;
    struct arena arena;
};

// The caller frees the inputs, even after a failure.
bool inputs_load(struct inputs *inputs, struct call *call, bool for_many_runs);
void inputs_free(struct inputs *inputs);
