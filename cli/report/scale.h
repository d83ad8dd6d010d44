// Sets an axis of a plot: its range, and ticks at round values in human units.
#pragma once

#include "cli/report/plot.h"

#define DAY_SECONDS 86400.0

// An axis of shares goes a little beyond 100%, so that a line at 100% is not cut in half.
#define SHARE_AXIS_TOP 1.02

struct scale {
    enum figure_unit unit;
    double low;
    double high;
    bool is_whole;        // ticks fall on whole numbers only
    bool rounds_up;       // the range is extended to the next tick
    const char *suffix;   // follows each tick's label; or NULL
    const char *currency; // of an axis of money; or NULL

    // If this is above 0, the axis is logarithmic above this value and nearly linear below it.
    // Unlike a purely logarithmic axis, it can then show 0.
    double linear_below;
};

static inline bool scale_is_logarithmic(struct scale scale)
{
    return scale.linear_below > 0;
}

// `axis` is 'x' or 'y'.
void scale_set(struct plot *plot, char axis, struct scale scale, const char *label);

// Sets the x axis to the time of the result, from 0 to so many seconds. It has dates if the summary
// has a `start`.
void scale_set_time(struct plot *plot, const json_t *summary, double span);

// Sets the x axis to the dates from `start`, as a summary writes it, to so many seconds later. The
// data are in seconds from `start`. Returns false, and sets nothing, if `start` is not a date.
bool scale_set_dates(struct plot *plot, const char *start, double span);

// A linear scale from 0 to so many seconds.
struct scale scale_of_seconds(double high);

// A linear scale for waits of up to `longest` seconds, with a margin. It spans a minute if no job
// waited.
struct scale scale_of_waits(double longest);

// A scale for durations from `shortest` to `longest`, which is logarithmic if they lie far apart.
struct scale scale_of_durations(double shortest, double longest);

// Whether durations lie so far apart that they need a logarithmic scale.
bool durations_lie_far_apart(double shortest, double longest);

// A scale for a figure whose values above 0 run from `min_positive` to `max`, and its goal, which
// is 0 if there is none. It is logarithmic if they lie far apart.
struct scale scale_of_figure(enum figure_unit unit, double min_positive, double max, double goal);

// A scale from 0 to the first tick at or above `highest`.
struct scale scale_of_counts(double highest);

// A scale from 0 to 100%.
struct scale scale_of_shares(void);
