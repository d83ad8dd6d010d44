// Reads the machine's clocks. The scheduler and the simulator have no use for this: their time is
// an argument.
#pragma once

#include <time.h>

#include "base/util/units.h"

enum { NANOSECONDS_PER_MICROSECOND = 1000 };

// Returns the time of a clock such as CLOCK_MONOTONIC, in microseconds.
static inline int64_t clock_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / NANOSECONDS_PER_MICROSECOND;
}
