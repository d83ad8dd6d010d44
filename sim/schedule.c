#include "sim/schedule.h"

const char *const JOB_STATE_NAMES[JOB_STATES] = {"completed", "timeout", "failed", "cancelled",
                                                 "rejected",  "pending", "running"};

const char *const FAILURE_WORDS[FAILURES] = {
    "", "its submit timed out", "the head ran out of memory", "it overflowed a GPU's memory"};

const char *const CAUSE_NAMES[CAUSES] = {
    "full", "fragmented", "cpu", "memory", "gpu_memory", "resources", "queue", "head", "no_demand"};

void history_add_start(struct history *history, uint32_t job, const struct start *start)
{
    for (size_t index = 0; index < start->holding_count; index++) {
        const struct holding *holding = &start->holdings[index];
        array_push(&history->berths, (struct berth){job, holding->node, (uint32_t)holding->tasks,
                                                    holding->share_count, history->shares.count});
        for (size_t share = 0; share < holding->share_count; share++)
            array_push(&history->shares, holding->shares[share]);
    }
}

void history_add_moment(struct history *history, const struct moment *moment)
{
    if (history->moments.count > 0 && array_last(&history->moments).time == moment->time)
        history->moments.count--;
    array_push(&history->moments, *moment);
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->outcomes);
    free(schedule->states);
    free(schedule->failures);
    free(schedule->added);
    array_free(&schedule->history.berths);
    array_free(&schedule->history.shares);
    array_free(&schedule->history.moments);
    arena_free(&schedule->arena);
    *schedule = (struct schedule){0};
}
