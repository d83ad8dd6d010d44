// Blames idle GPUs on the causes for which jobs wait, as far as those jobs could use them.
// docs/simulate/explain.md gives the rule. Amounts are ten-thousandths of physical GPUs.
#pragma once

#include <stdio.h>

#include "sim/engine/schedule.h"

struct engine;

// Borrows the engine.
struct idle_blame *idle_blame_create(const struct engine *engine);
void idle_blame_destroy(struct idle_blame *blame); // it may be NULL

// So many more jobs of this shape are held outside the queue; or fewer, if it is negative.
void idle_blame_count_held(struct idle_blame *blame, uint32_t shape, int64_t jobs);

// Works out the blame after an instant. Returns the cause that has most, or CAUSE_NO_DEMAND.
uint8_t idle_blame_update(struct idle_blame *blame);

// Adds the blame as it stands, over so long a time, to the schedule's `idle` and `shortages`.
void idle_blame_accrue(const struct idle_blame *blame, int64_t span);

// Keeps the blame as it stands in the history, for the present time.
void idle_blame_record(const struct idle_blame *blame);

// Writes what was kept for this time, as in "full:4 queue:0.5". Times must come in order; `*next`
// starts at 0.
void idle_blame_write(const struct history *history, size_t *next, int64_t time, FILE *file);
