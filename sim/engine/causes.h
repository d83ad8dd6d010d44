// Why a job waits, or a GPU is idle: the scheduler's causes, and those that only a simulation has.
#pragma once

#include "scheduler/query.h"

enum {
    CAUSE_HEAD = SCHEDULER_CAUSES, // the head has yet to take the submit, or to start the job
    CAUSE_DEPENDENCY,              // it is held: for other jobs, by its user, or until some time
    CAUSE_NO_DEMAND,               // no waiting job could use this idle GPU
    CAUSES,
};

// As results spell them.
extern const char *const CAUSE_NAMES[CAUSES];
