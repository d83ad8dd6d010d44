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
    struct script_record *record; // script_make_rule sets it
};

// Runs the script's top level once, to find its faults early. The rule lives in the arena, and
// borrows the script's texts. The caller closes it. NULL with an error.
const struct own_rule *script_make_rule(const struct script *script, struct arena *arena,
                                        struct warnings *warnings, struct error *error);

// These take a rule that script_make_rule has made, or NULL.

void script_close_rule(const struct own_rule *rule);

// Fails if the script has failed in any run so far; see script_record.h.
bool script_check_rule(const struct own_rule *rule, struct error *error);
