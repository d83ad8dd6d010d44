// Whether the jobs of a ramp's step start as fast as they are submitted, and if not, why.
//
// A head that keeps up starts the last jobs of a step about as promptly as the first, however slow
// that is. So the first third of the jobs set the wait that is allowed. A job has piled up if it is
// still waiting that long after the step's submits have ended.
//
// Jobs pile up either because the head is slow or because the cluster is full. Where the head does
// not say which, the step sends an empty job behind the others. It needs no resources, so it
// overtakes jobs that wait for those, but not jobs that wait for the head.
#pragma once

#include "loadgen/tracking/ledger.h"

// The jobs that a step submits while it holds its level.
struct step_jobs {
    size_t first; // as an index into the ledger's jobs
    size_t count;
    int64_t hold_end;
    int64_t max_wait;   // the most that is allowed, however slow the first jobs were
    uint32_t empty_job; // or NO_INDEX if none was sent
};

// The time from which a job that still waits has piled up.
int64_t pile_up_deadline(const struct step_jobs *step, const struct ledger *ledger);

// The latest that the deadline can be.
int64_t pile_up_latest_deadline(int64_t hold_end, int64_t max_wait);

// Whether some jobs wait, and only an empty job can show what for.
bool pile_up_needs_empty_job(const struct step_jobs *step, const struct ledger *ledger);

// Returns a step's `starts`, as docs/reference/output.md defines them, for the caller to own. Call
// it once the deadline has passed, or no job waits.
json_t *pile_up_figures(const struct step_jobs *step, const struct ledger *ledger);

// Returns those of the figures that a goal may name, each as 0. The caller owns them.
json_t *pile_up_goal_figures(void);
