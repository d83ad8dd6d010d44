// The head node in a simulation. It serves submits one at a time, keeps a gap between two starts,
// and can hold only so many running jobs. docs/stress/stress.md gives the rules.
//
// Submits are served in the order in which they arrive. So the backlog needs no queue of its own:
// it is the workload's jobs from `answered` up to the schedule's `submitted`.
#pragma once

#include "sim/scenario/head_model.h"

struct engine;

// The engine sets `model` and leaves the rest zeroed.
struct simulated_head {
    struct head_model model;
    size_t answered;    // so many submits have been served, or given up by their clients
    int64_t busy_until; // when the head is done with the last of those
    int64_t next_start; // it starts no job before this
    int64_t running;    // the jobs that take up its memory
};

// An event source: when the next submit is answered, or its client gives up. NEVER if no submit is
// under way.
int64_t simulated_head_next_answer(const struct engine *engine);
void simulated_head_answer(struct engine *engine);

// An event source: when the gap after the last start is over, if jobs wait for that; else NEVER.
int64_t simulated_head_next_start(const struct engine *engine);

// Marks, by job, those in the backlog that are bound to fail or to be rejected.
void simulated_head_foresee(const struct engine *engine, uint8_t *prospects);

static inline bool simulated_head_may_start(const struct simulated_head *head, int64_t now)
{
    return now >= head->next_start;
}

static inline void simulated_head_note_start(struct simulated_head *head, int64_t now)
{
    head->next_start = now + head->model.start_gap;
}

// How many jobs one pass may start.
static inline size_t simulated_head_max_starts(const struct simulated_head *head)
{
    return head->model.start_gap > 0 ? 1 : SIZE_MAX;
}

// Whether one more running job would not fit in its memory.
static inline bool simulated_head_is_full(const struct simulated_head *head)
{
    return head->running >= head->model.max_running;
}
