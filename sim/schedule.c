#include "sim/schedule.h"

const char *const JOB_STATE_NAMES[JOB_STATES] = {"completed", "timeout", "failed", "cancelled",
                                                 "rejected",  "pending", "running"};

void schedule_free(struct schedule *schedule)
{
    free(schedule->outcomes);
    free(schedule->states);
    array_free(&schedule->history.berths);
    array_free(&schedule->history.shares);
    array_free(&schedule->history.moments);
    arena_free(&schedule->arena);
    *schedule = (struct schedule){0};
}
