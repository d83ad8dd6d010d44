// Whether the jobs of a ramp's step start as fast as they are submitted, and if not, why.
//
// A head that keeps up starts the last jobs of a step about as soon as the first, however long that
// is. So the first third of the jobs set the wait that is allowed, and a job has piled up if it
// still waits that long after the step's last submit. It does no I/O.
#pragma once

#include "loadgen/tracking/ledger.h"

struct starts {
    size_t first, count; // the step's bookings
    int64_t hold_ended;
    int64_t longest_wait; // that is allowed, however slow the first jobs were
    uint32_t probe;       // the booking of an empty job, sent behind the others; or NO_INDEX
};

// The time from which a job that still waits has piled up.
int64_t starts_deadline(const struct starts *starts, const struct ledger *ledger);

// The latest that it can be.
int64_t starts_latest_deadline(int64_t hold_ended, int64_t longest_wait);

// Whether jobs wait, perhaps for room, and only a probe can tell.
bool starts_need_probe(const struct starts *starts, const struct ledger *ledger);

// Once the deadline has passed or no job waits. docs/ramps.md defines the figures.
json_t *starts_figures(const struct starts *starts, const struct ledger *ledger);

// The figures that a goal may name.
json_t *starts_outline(void);
