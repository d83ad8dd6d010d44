// Checks that the pools which scale kept their `min`, and the limit on all their nodes together.
#pragma once

#include "sim/audit/auditor.h"

// A pool that has lost a node may be below its `min` for `max_delay`.
void audit_ranges(struct auditor *auditor, int64_t max_delay);

// Whether the limit on all their nodes may keep the request from ever running.
bool audit_may_exceed_scaled_nodes(const struct auditor *auditor, const struct request *request);

static inline bool audit_is_autoscalers_removal(const struct instance *instance)
{
    return instance->removal == REMOVAL_IDLE || instance->removal == REMOVAL_DRAINED;
}
