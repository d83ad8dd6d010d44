// A scenario's `head`: how a simulated head node delays jobs or fails them. docs/stress/stress.md
// gives the rules.
#pragma once

#include "base/io/doc.h"
#include "base/util/units.h"

struct head_model {
    int64_t submit_time;    // how long the head takes over a submit; it serves one at a time
    int64_t timeout;        // how long a client waits for its submit; NEVER if it never gives up
    int64_t start_gap;      // the shortest time between two starts
    int64_t completion_gap; // how long it takes to record that a job has ended
    int64_t max_running; // the running jobs that the head's memory holds; INT64_MAX for any number
};

// A head that delays no job and fails none.
#define PERFECT_HEAD ((struct head_model){.timeout = NEVER, .max_running = INT64_MAX})

// Reads the value of `head`. A NULL `map` gives the perfect head.
bool head_model_read(struct head_model *model, const struct doc *map, struct error *error);
