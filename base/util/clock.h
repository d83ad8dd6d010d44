// The machine's clocks, in microseconds.
#pragma once

#include <time.h>

#include "base/util/units.h"

static inline int64_t clock_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}
