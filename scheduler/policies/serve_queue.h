// The main loop of scheduling, which every cycle uses.
#pragma once

#include "scheduler/core/pass.h"
#include "scheduler/queue/queue_walk.h"

// Starts the first job for as long as that fits, or can evict others. When it cannot, the backfill
// rule may start others. It returns when nothing more can start. `walk` is scratch.
void serve_queue(struct pass *pass, struct queue_walk *walk);

// Starts only the jobs that are within the guarantee of an account that reclaims, and fit or can
// evict borrowers. serve_queue does that too; this is for a cycle that has a loop of its own.
void serve_claims(struct pass *pass, struct queue_walk *walk);
