// Sets an axis of a plot: its range, and round ticks in human units.
#pragma once

#include "cli/report/plot.h"

#define DAY_SECONDS 86400.0

struct scale {
    enum figure_unit unit;
    double low, high;
    bool is_whole;  // ticks fall on whole numbers
    bool rounds_up; // the range goes on to the next tick
    // If above 0, the axis is even below this value and logarithmic above it, so it can show 0 too.
    double knee;
    const char *suffix; // for the labels, or NULL
};

// `axis` is 'x' or 'y'.
void scale_set(struct plot *plot, char axis, struct scale scale, const char *label);

// For durations from `shortest` to `longest`: logarithmic where they lie far apart.
struct scale scale_of_durations(double shortest, double longest);
