// Jobs that are scheduled one by one but work together, as the pods of a Kubernetes Job without
// gang admission do. One that has started holds its resources, but makes progress only while each
// of its peers runs too, or has ended. So two groups that are each half placed can wait for ever,
// which is a deadlock.
#pragma once

#include "scheduler/lifecycle/lifecycle.h"
#include "workloads/model/workload.h"

struct engine;
struct peers;

// NULL if no job has peers.
struct peers *peers_create(const struct workload *workload);
void peers_destroy(struct peers *peers);

// For an engine that has peers, in place of ACTIVE_JOB_HOOKS, which they call.
extern const struct lifecycle_hooks PEER_HOOKS;

// Completes the schedule's `peer_waits`, once the unfinished jobs have been recorded.
void peers_finish(struct engine *engine);

// How many running jobs wait for their peers now. The engine need not have any peers.
size_t peers_count_paused(const struct engine *engine);
