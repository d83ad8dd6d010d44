// A daily cycle of arrivals: they come faster in some hours and slower in others, at the same mean
// rate. A scenario gives it under the key `daily`.
#pragma once

#include <stdint.h>

#include "base/io/doc.h"

enum { HOURS_PER_DAY = 24 };

struct diurnal_cycle {
    // By hour: the fraction of a day's arrivals that come before it. It rises from exactly 0 to
    // exactly 1, and within an hour the rate is constant.
    double cumulative[HOURS_PER_DAY + 1];
};

// Reads {peak: 14h, ratio: 4}, or a list of 24 weights.
bool diurnal_read(struct diurnal_cycle *cycle, const struct doc *doc, struct error *error);

// When a job arrives that, at an even rate, would have arrived at `time`. The clock shows
// `time_of_day` at time 0. Later times give later results, so jobs keep their order.
int64_t diurnal_apply(const struct diurnal_cycle *cycle, int64_t time_of_day, int64_t time);
