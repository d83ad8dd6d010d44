#include "sim/engine/schedule.h"

const char *const FAILURE_WORDS[FAILURES] = {
    "",
    "its submit timed out",
    "the head ran out of memory",
    "it overflowed a GPU's memory",
    "its nodes failed in `max_attempts` attempts running, before it could save any work",
    "the nodes that it needs were never up together"};

const char *const CAUSE_NAMES[CAUSES] = {"quota", "down",   "full",       "fragmented",
                                         "cpu",   "memory", "gpu_memory", "resources",
                                         "queue", "head",   "no_demand"};

void history_expect(struct history *history, size_t jobs)
{
    array_reserve(&history->attempts, jobs);
    array_reserve(&history->attempt_nodes, jobs);
    array_reserve(&history->moments, 2 * jobs + 2);
}

size_t history_add_start(struct history *history, struct attempt attempt, const struct start *start)
{
    attempt.first_attempt_node = history->attempt_nodes.count;
    attempt.attempt_node_count = start->node_alloc_count;
    for (const struct node_alloc *node_alloc = start->node_allocs;
         node_alloc < start->node_allocs + start->node_alloc_count; node_alloc++) {
        array_push(&history->attempt_nodes,
                   (struct attempt_node){(uint32_t)history->attempts.count, node_alloc->node,
                                         (uint32_t)node_alloc->tasks, node_alloc->part,
                                         node_alloc->share_count, history->shares.count});
        for (size_t share = 0; share < node_alloc->share_count; share++)
            array_push(&history->shares, node_alloc->shares[share]);
    }
    array_push(&history->attempts, attempt);
    return history->attempts.count - 1;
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
    free(schedule->prospects);
    free(schedule->failures);
    free(schedule->added);
    array_free(&schedule->history.attempts);
    array_free(&schedule->history.downtimes);
    array_free(&schedule->history.attempt_nodes);
    array_free(&schedule->history.shares);
    array_free(&schedule->history.moments);
    array_free(&schedule->history.blames);
    arena_free(&schedule->arena);
    *schedule = (struct schedule){0};
}
