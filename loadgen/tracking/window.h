// When something happened on the head. Polls and the head's own time stamps each give only bounds,
// so a time is kept as a window, which every piece of evidence narrows.
#pragma once

#include "base/util/numbers.h"
#include "base/util/units.h"

struct window {
    int64_t low, high; // `high` is NEVER until it is known to have happened
};

#define ANY_TIME ((struct window){INT64_MIN, NEVER})

// Evidence that contradicts the window leaves it at its nearer end.
static inline void window_narrow(struct window *window, struct window evidence)
{
    window->low = min_i64(max_i64(window->low, evidence.low), window->high);
    window->high = max_i64(min_i64(window->high, evidence.high), window->low);
}

static inline int64_t window_error(struct window window)
{
    return window.high == NEVER ? NEVER : (window.high - window.low) / 2;
}

static inline int64_t window_middle(struct window window)
{
    return window.high == NEVER ? NEVER : window.low + window_error(window);
}

// How far the head's clock is ahead of ours. It stamps each submit between our sending it and our
// hearing of it, so the two need not agree, and the quickest submits pin the difference down.
struct head_clock {
    int64_t tick; // its stamps are rounded down to this
    struct window lead;
};

static inline void head_clock_learn(struct head_clock *clock, int64_t stamp, struct window ours)
{
    struct window lead = {stamp - ours.high, stamp + clock->tick - ours.low};
    if (lead.low > clock->lead.high || lead.high < clock->lead.low) // it has drifted, or was set
        clock->lead = ANY_TIME;
    window_narrow(&clock->lead, lead);
}

static inline struct window head_clock_read(const struct head_clock *clock, int64_t stamp)
{
    if (stamp == NEVER || clock->lead.high == NEVER)
        return ANY_TIME;
    return (struct window){stamp - clock->lead.high, stamp + clock->tick - clock->lead.low};
}
