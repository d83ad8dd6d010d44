// Works out from the history when each group of peers could make no progress: whenever one of its
// jobs neither ran nor had ended.
#pragma once

#include "sim/engine/engine.h"

struct audit_peer_waits;

// NULL if no job has peers.
struct audit_peer_waits *audit_peer_waits_create(const struct workload *workload,
                                                 const struct schedule *schedule);
void audit_peer_waits_free(struct audit_peer_waits *waits);

// For how much of a span the job's group was incomplete. `waits` may be NULL.
int64_t audit_peer_wait_within(const struct audit_peer_waits *waits, size_t job,
                               struct window span);
