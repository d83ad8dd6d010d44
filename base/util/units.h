// The units of every integer inside the program. Input is converted to them once, where it is read,
// so that arithmetic on times and resources is exact.
#pragma once

#include "base/util/numbers.h"

// Times and durations are microseconds.
#define SECOND INT64_C(1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY)

// The time of an event that does not happen, or a duration without an end.
#define NEVER INT64_MAX

// Memory is bytes.
#define MIB (INT64_C(1) << 20)

// CPUs, GPUs and custom resources are ten-thousandths, so WHOLE is one of them.
#define WHOLE INT64_C(10000)

// Factors are millionths; rates are millionths per day.
#define MILLION INT64_C(1000000)

// Bounds on input, chosen so that no sum or product in the program overflows.
#define DURATION_MAX (1000 * YEAR)
#define MEMORY_MAX (INT64_C(1) << 50)
#define AMOUNT_MAX (100 * MILLION * WHOLE)
#define COUNT_MAX (1000 * MILLION)

// Converts microseconds to seconds.
static inline double in_seconds(int64_t time)
{
    return (double)time / (double)SECOND;
}

// Converts ten-thousandths to CPUs, GPUs or units of a custom resource.
static inline double in_wholes(int64_t amount)
{
    return (double)amount / (double)WHOLE;
}

// Returns how long `duration` lasts at `speed`, which is a factor: twice the speed halves it. The
// result is at most DURATION_MAX, except that NEVER stays NEVER.
static inline int64_t scale_time(int64_t duration, int64_t speed)
{
    if (duration == NEVER)
        return NEVER;

    wide_int scaled = ((wide_int)duration * MILLION + speed / 2) / speed;
    if (scaled > DURATION_MAX)
        return DURATION_MAX;
    return (int64_t)scaled;
}
