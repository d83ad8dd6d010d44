// Checks a finished schedule against its inputs. It shares none of the scheduler's book-keeping
// or fitting, and prefers being plain to being fast.
#pragma once

#include "sim/engine/engine.h"

enum { FINDINGS_KEPT = 10 };

struct finding {
    size_t job;
    int64_t time;      // NEVER where the fault has none
    const char *fault; // a literal that follows the job's name
};

struct findings {
    size_t count;
    struct finding first[FINDINGS_KEPT];
};

// The schedule must have kept its history.
struct findings audit(const struct sim_config *config, const struct schedule *schedule);
