// How far a long task has got. Any thread may add to it.
#pragma once

#include <stdint.h>

// The steps that make up one simulation, whatever its size.
enum { STEPS_PER_RUN = 1000 };

struct progress {
    _Atomic int64_t done;
    _Atomic int64_t total;
    void (*changed)(struct progress *progress); // or NULL
};

// `progress` may be NULL.
static inline void progress_add(struct progress *progress, int64_t steps)
{
    if (!progress)
        return;
    progress->done += steps;
    if (progress->changed)
        progress->changed(progress);
}

// For a run that need not be done after all.
static inline void progress_skip_run(struct progress *progress)
{
    if (progress)
        progress->total -= STEPS_PER_RUN;
}
