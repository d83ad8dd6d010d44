// A stall is a time in which jobs wait, none runs, and none is due to arrive, end or be released.
// Only a change of a node or one of the scheduler's timers can end it. Random failures and
// recurring reservations bring such events for ever, so this decides when to stop waiting.
#pragma once

#include "sim/engine/schedule.h"

struct engine;

struct stall {
    size_t instants;       // since `last_fixed_change`; 0 if there is no stall. A start ends it.
    size_t checks_in_vain; // among those: at which jobs lacked only a pass or a launch

    // When it began, and what the schedule's `idle` had then.
    int64_t since;
    double idle[CAUSES];

    int64_t last_fixed_change; // of a node, within it; or else `since`
};

// Call it before each instant of a stall, with that instant's time, which may be NEVER. Returns
// whether a job might still start.
bool stall_may_end(struct engine *engine, int64_t next);

// Whether a queued job needs nodes that are not up.
bool stall_job_lacks_nodes(const struct engine *engine, uint32_t ticket);

// Takes what was recorded during a stall that never ended out of the schedule again.
void stall_undo(struct engine *engine);
