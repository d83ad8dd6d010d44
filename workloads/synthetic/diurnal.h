// A daily rhythm: arrivals come faster in some hours and slower in others, at the same mean rate.
#pragma once

#include <stdint.h>

#include "base/io/doc.h"

enum { HOURS_PER_DAY = 24 };

struct rhythm {
    // The part of a day's arrivals that is due before each hour: from 0 up to 1.
    double due[HOURS_PER_DAY + 1];
};

// Reads {peak: 14h, ratio: 4}, or a list of 24 weights.
bool rhythm_read(struct rhythm *rhythm, const struct doc *doc, struct error *error);

// When a job arrives that, at an even rate, would have arrived at `time`. The clock reads
// `time_of_day` at time 0.
int64_t rhythm_apply(const struct rhythm *rhythm, int64_t time_of_day, int64_t time);
