// A line on standard error that shows progress and time left. It appears only on a terminal, and
// only once the work has taken a while.
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "sim/engine/progress.h"

struct status_line {
    struct progress progress;
    const char *doing;
    pthread_mutex_t lock;
    double started, next_draw;
    bool drawn;
};

// Returns what the work should add to.
struct progress *status_line_start(struct status_line *line, const char *doing, int64_t runs);
void status_line_stop(struct status_line *line);
