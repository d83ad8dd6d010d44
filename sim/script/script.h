// A user's Lua script as an own rule of the scheduler. An order is its function `priority(job,
// now)`, and a placement its function `score(node, job)`.
#pragma once

#include "base/util/arena.h"
#include "base/util/warnings.h"
#include "scheduler/policy.h"

struct script {
    enum policy_part part; // POLICY_ORDER or POLICY_PLACEMENT
    const char *name;      // for results
    const char *source;    // for errors, before the line
    const char *text;
};

// Runs the script's top level once, to find its faults early. The rule lives in the arena, and
// borrows the script's texts. NULL with an error.
const struct own_rule *script_make_rule(const struct script *script, struct arena *arena,
                                        struct warnings *warnings, struct error *error);
