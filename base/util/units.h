// The units of every integer inside the program.
#pragma once

#include "base/util/numbers.h"

// Times and durations are microseconds.
#define SECOND INT64_C(1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define YEAR (365 * DAY)
#define NEVER INT64_MAX

// Memory is bytes.
#define MIB (INT64_C(1) << 20)

// CPUs, GPUs and custom resources are ten-thousandths.
#define WHOLE INT64_C(10000)

// Factors are millionths; rates are millionths a day.
#define MILLION INT64_C(1000000)

// Bounds on input, chosen so that no sum or product in the program overflows.
#define DURATION_MAX (1000 * YEAR)
#define MEMORY_MAX (INT64_C(1) << 50)
#define AMOUNT_MAX (100 * MILLION * WHOLE)
#define COUNT_MAX (1000 * MILLION)

static inline double in_seconds(int64_t time)
{
    return (double)time / (double)SECOND;
}

static inline double in_wholes(int64_t amount)
{
    return (double)amount / (double)WHOLE;
}

// A duration at so many times the speed. NEVER stays so.
static inline int64_t scale_time(int64_t duration, int64_t speed)
{
    wide_int scaled = ((wide_int)duration * MILLION + speed / 2) / speed;
    return duration == NEVER ? NEVER : scaled > DURATION_MAX ? DURATION_MAX : (int64_t)scaled;
}
