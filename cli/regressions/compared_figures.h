// Chooses the figures that a comparison of saved results shows, and says how each is judged.
#pragma once

#include "base/metrics/goal.h"
#include "cli/regressions/saved_result.h"

// Which way a figure is better. Use and cost are a matter of choice, and are only shown.
enum better { BETTER_NEITHER, BETTER_LOWER, BETTER_HIGHER };

// How a figure varies from one measurement to the next.
enum variation {
    VARIES_AS_AMOUNT, // in proportion to its size
    VARIES_AS_COUNT,  // as a count of chance events, such as timeouts
    VARIES_NEVER,     // one more is a fault, as with a lost job
    VARIES_AS_LIMIT,  // as the limit of a ramp, which lies between two of its steps
};

struct compared_figure {
    const char *name;
    enum better better;
    enum variation variation;
};

typedef ARRAY(struct compared_figure) compared_figure_list;

// The figures of the results' kind, of their groups of jobs, and of the goals: both those given
// here and those that the results were run with. A figure that is 0 or absent in all results is
// left out, unless it is the first. The caller frees the list, whose names live in the arena.
compared_figure_list compared_figures_of(struct saved_results results, struct goals goals,
                                         struct arena *arena);
