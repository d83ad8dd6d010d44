// How a head node holds jobs up, or fails them. docs/head-model.md gives the rules.
#pragma once

#include "base/io/doc.h"
#include "base/util/units.h"

struct head_model {
    int64_t submit_time; // submits are served one at a time
    int64_t timeout;     // after which a client gives up on its submit; NEVER for none
    int64_t start_gap;   // the least time between two starts
    int64_t max_running; // that its memory holds; INT64_MAX for any number
};

// A head that holds nothing up.
#define PERFECT_HEAD ((struct head_model){.timeout = NEVER, .max_running = INT64_MAX})

// `map` may be NULL.
bool head_model_read(struct head_model *model, const struct doc *map, struct error *error);
