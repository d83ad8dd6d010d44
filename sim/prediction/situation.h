// A waiting job's situation: the numbers by which it is compared with jobs that waited in the past.
// Times and amounts are logarithms, so that an hour differs from two as a day does from two.
#pragma once

#include <math.h>

#include "sim/prediction/queue_state.h"

enum feature {
    FEATURE_SIMULATED_WAIT, // from the moment on
    FEATURE_WAITED,         // so far
    FEATURE_SIZE,
    FEATURE_LIMIT,
    FEATURE_RECENT_WAITS,     // of the latest jobs of its size and limit to start
    FEATURE_SINCE_LAST_START, // of any job
    FEATURE_PASSED_OVER,      // 1 if a later job, no smaller and no shorter, has started; else 0
    FEATURE_JOBS_AHEAD,
    FEATURE_USERS_JOBS_AHEAD,
    FEATURE_USERS_RUNNING_JOBS,
    FEATURE_USERS_LONGEST_WAIT, // so far, among the user's waiting jobs
    FEATURES
};

struct situation {
    float features[FEATURES];
    uint64_t hardware; // as in the job's traits
};

// Returns the situation of each of these waiting jobs of the state, which are in ascending order.
// The caller fills in the simulated waits, and frees the result.
struct situation *situations_of(const struct queue_state *state, const uint32_t *jobs,
                                size_t count);

// How unlike two situations are: 0 for equal ones.
float situation_distance(const struct situation *first, const struct situation *second);

// Waits that are well under this count as alike.
#define SHORT_WAIT (2 * MINUTE)

static inline float log_of_time(int64_t time)
{
    return (float)log1p((double)time / (double)SHORT_WAIT);
}

static inline int64_t time_of_log(float logarithm)
{
    return (int64_t)fmin(expm1(fmax(logarithm, 0)) * (double)SHORT_WAIT, (double)DURATION_MAX);
}
