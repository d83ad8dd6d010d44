// Amounts that change in steps, averaged over bins of equal width, and drawn as stacked bands by
// scripts/plots/bands.gp.
#pragma once

#include "cli/report/plot.h"

enum { BAND_BINS = 200, MAX_BANDS = 20 };

// Zeroed but for `span`, it has all amounts at 0.
struct bands {
    double span; // in seconds

    double time;               // the integrals are complete up to it
    double amounts[MAX_BANDS]; // from that time on

    // Amounts times seconds.
    double integrals[MAX_BANDS][BAND_BINS];
    double totals[MAX_BANDS];

    double peaks[BAND_BINS]; // of the sum of all amounts
    double tops[BAND_BINS];  // the height of the bands that have been stacked so far
};

// Lets the amounts hold until this time, or the end of the span. The caller then changes them.
void bands_advance(struct bands *bands, double time);

// Adds a band on top of those before it. `fill` is an index into `fills` in bands.gp.
void bands_stack(struct plot *plot, struct bands *bands, size_t band, const char *title,
                 size_t fill);

// Adds a line with a height for each bin. A plot may have one, after all its bands.
void bands_add_line(struct plot *plot, const struct bands *bands, const double *heights,
                    const char *title);
