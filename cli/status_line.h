// A line on standard error that shows progress and the time left. It appears only on a terminal,
// and only once the work has taken a while.
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "sim/engine/progress.h"

struct status_line {
    struct progress progress; // must be the first member, for the callback to find the line
    const char *activity;     // such as "Simulating"
    double started;           // in seconds on the monotonic clock

    pthread_mutex_t lock; // held while drawing; it guards the members below
    double next_draw;     // the line is not drawn again before this time
    bool is_drawn;
};

// Starts timing `runs` runs. Returns the line's own counter, which any thread may add to.
struct progress *status_line_start(struct status_line *line, const char *activity, int64_t runs);

// Erases the line. The worker threads must have finished.
void status_line_stop(struct status_line *line);
