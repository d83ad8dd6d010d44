// How much worse than its baseline a figure may be by chance. docs/stress/regressions.md gives the
// rules.
#pragma once

#include "cli/regressions/compared_figures.h"

// One figure of one result, against the result that stands for its baseline.
struct contrast {
    struct compared_figure figure;
    const struct saved_result *baseline;
    const struct saved_result *result;

    // Other results of the same test, in order, whose spread is noise too. There may be none.
    const struct saved_result *const *peers;
    size_t peer_count;
    size_t baseline_count; // how many results the baseline is the median of

    double probability; // with which chance alone may exceed the noise
};

struct noise {
    double size;        // in the figure's unit; NAN if the results do not tell
    const char *source; // "replications", "requests", and so on
};

// Both results must have the figure. The warnings say which of their files could not be used.
struct noise figure_noise_of(const struct contrast *contrast, struct warnings *warnings);
