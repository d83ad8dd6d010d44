// Starts a job on nodes that the caller has chosen, because it runs there already.
#pragma once

#include "scheduler/core/state.h"

// The work of scheduler_start_on. It adds the start to the decisions, or returns false.
bool given_nodes_start(struct scheduler *scheduler, uint32_t ticket,
                       const struct given_nodes *given);
