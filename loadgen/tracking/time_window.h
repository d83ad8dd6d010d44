// When something happened on the head. A poll, or one of the head's own time stamps, gives only
// bounds. So a time is kept as a window, which each piece of evidence narrows.
#pragma once

#include <stdbool.h>

#include "base/util/units.h"

// A time before all others, as NEVER is after them.
#define LONG_AGO INT64_MIN

// It always holds that earliest <= latest.
struct time_window {
    int64_t earliest;
    int64_t latest; // NEVER until the event is known to have happened
};

#define ANY_TIME ((struct time_window){.earliest = LONG_AGO, .latest = NEVER})

static inline struct time_window window_before(int64_t time)
{
    return (struct time_window){.earliest = LONG_AGO, .latest = time};
}

static inline struct time_window window_after(int64_t time)
{
    return (struct time_window){.earliest = time, .latest = NEVER};
}

static inline bool window_has_happened(struct time_window window)
{
    return window.latest != NEVER;
}

// Narrows the window to its overlap with the evidence. If the two do not overlap, the window
// shrinks to its end that is nearer to the evidence.
static inline void window_narrow(struct time_window *window, struct time_window evidence)
{
    window->earliest = min_i64(max_i64(window->earliest, evidence.earliest), window->latest);
    window->latest = max_i64(min_i64(window->latest, evidence.latest), window->earliest);
}

// How far the middle can be from the truth; NEVER if the event has not happened.
static inline int64_t window_error(struct time_window window)
{
    if (!window_has_happened(window))
        return NEVER;
    return (window.latest - window.earliest) / 2;
}

// The best estimate of the time; NEVER if the event has not happened.
static inline int64_t window_middle(struct time_window window)
{
    if (!window_has_happened(window))
        return NEVER;
    return window.earliest + window_error(window);
}

// Translates the head's time stamps into our time, so that the two clocks need not agree. The head
// stamps each submit between our sending it and our hearing of it, which bounds the offset between
// the clocks. The quickest submits give the closest bounds.
struct head_clock {
    int64_t resolution;        // its stamps are rounded down to this
    struct time_window offset; // the head's time less ours; ANY_TIME at first
};

// Learns that the head made this stamp at some moment within `ours`.
static inline void head_clock_learn(struct head_clock *clock, int64_t stamp,
                                    struct time_window ours)
{
    struct time_window offset = {
        .earliest = stamp - ours.latest,
        .latest = stamp + clock->resolution - ours.earliest,
    };

    // If this contradicts what is known, the head's clock has drifted or has been set.
    if (offset.earliest > clock->offset.latest || offset.latest < clock->offset.earliest)
        clock->offset = ANY_TIME;
    window_narrow(&clock->offset, offset);
}

// When, in our time, the head made this stamp. The stamp may be NEVER, which tells nothing.
static inline struct time_window head_clock_translate(const struct head_clock *clock, int64_t stamp)
{
    bool is_offset_known = clock->offset.latest != NEVER;
    if (stamp == NEVER || !is_offset_known)
        return ANY_TIME;

    return (struct time_window){
        .earliest = stamp - clock->offset.latest,
        .latest = stamp + clock->resolution - clock->offset.earliest,
    };
}
