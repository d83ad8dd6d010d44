// The auditor checks a finished schedule against its inputs.
//
// It exists to catch bugs in the scheduler and the engine, so it calls none of their arithmetic:
// it keeps its own record of what is free, and has its own rules for what fits.
// tests/model/test_audit_independence.sh lists the accessors that it may call.
#pragma once

#include "base/io/json.h"
#include "sim/audit/faults.h"
#include "sim/engine/engine.h"

enum { FINDINGS_KEPT = 10 };

// One fault of a job, of a node, or of the whole run.
struct finding {
    size_t job;    // or NO_INDEX
    uint32_t node; // or NO_INDEX
    int64_t time;  // NEVER if the fault is not tied to a time
    enum audit_fault kind;
    const char *fault; // the kind's text, which is a literal
};

struct findings {
    size_t count; // of all that were found, which may be more than were kept
    struct finding first[FINDINGS_KEPT];

    // Whose turn it was can be checked only under a policy that states its order. Even then, the
    // schedule may not show it for some instants.
    bool order_is_checked;
    size_t unjudged_instants;
};

// Returns what is wrong with the schedule, which must have kept its history.
struct findings audit(const struct sim_config *config, const struct schedule *schedule);

// As audit, and it also checks the bill in the run's figures.
struct findings audit_with_figures(const struct sim_config *config, const struct schedule *schedule,
                                   const json_t *figures);
