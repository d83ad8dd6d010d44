// How far a long task has got. Any thread may add to it.
#pragma once

#include <stdint.h>

// The steps that make up one simulation, whatever its size.
enum { STEPS_PER_RUN = 1000 };

struct progress {
    _Atomic int64_t done;
    _Atomic int64_t total;
    void (*changed)(struct progress *progress); // called whenever `done` grows; or NULL
};

// Counts so many more steps as done. `progress` may be NULL.
static inline void progress_add(struct progress *progress, int64_t steps)
{
    if (!progress)
        return;
    progress->done += steps;
    if (progress->changed)
        progress->changed(progress);
}

// Takes a run that need not be done after all off the total. `progress` may be NULL.
static inline void progress_skip_run(struct progress *progress)
{
    if (progress)
        progress->total -= STEPS_PER_RUN;
}
