// The scenario that a command line names, as a document with the overrides applied.
#pragma once

#include <time.h>

#include "cli/command.h"
#include "sim/study/site_as_is.h"

struct inputs {
    const char *name;              // the first operand: a path, or a built-in scenario's name
    const struct doc *loaded_root; // before any override
    const struct doc *root;        // for scenario_read()
    struct file_cache file_cache;  // the files that the scenario refers to
    struct arena arena;            // holds the document
};

// Loads the call's first operand, and applies --set and its short forms in the order given.
// With `for_many_runs`, traces are kept once they are parsed. The caller frees the inputs, even
// after a failure.
bool inputs_load(struct inputs *inputs, struct call *call, bool for_many_runs);
void inputs_free(struct inputs *inputs);

// What it takes to find the site as it is. It borrows from the inputs and the call.
struct site_source inputs_site_source(struct inputs *inputs, const struct call *call);

// For a live head, which replays no jobs, and whose time 0 is this date. If the scenario has
// reservations or a site's folder, and no `start`, their dates then count from it. Like Slurm's,
// they are read as the machine's local time.
void inputs_start_at(struct inputs *inputs, time_t date);
