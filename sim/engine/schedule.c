#include "sim/engine/schedule.h"

const char *const FAILURE_WORDS[FAILURES] = {
    [FAILURE_NONE] = "",
    [FAILURE_SUBMIT] = "its submit timed out",
    [FAILURE_HEAD_MEMORY] = "the head ran out of memory",
    [FAILURE_GPU_MEMORY] = "it overflowed a GPU's memory",
    [FAILURE_ATTEMPTS] =
        "its nodes failed in `max_attempts` attempts running, before it could save any work",
    [FAILURE_NODES_DOWN] = "the nodes that it needs were never up together",
    [FAILURE_NODE_DOWN] = "a node went down, and it may not be requeued",
    [FAILURE_PREEMPTED] = "it was preempted, and nothing starts it again",
    [FAILURE_OWN] = "it failed at the end of its run time, as the workload says",
};

void history_expect(struct history *history, size_t jobs)
{
    array_reserve(&history->attempts, jobs);
    array_reserve(&history->attempt_nodes, jobs);

    // Each job arrives and ends, and the run has a first moment and a last one.
    array_reserve(&history->moments, 2 * jobs + 2);
}

static void add_attempt_node(struct history *history, size_t attempt,
                             const struct node_alloc *alloc)
{
    struct attempt_node attempt_node = {.attempt = (uint32_t)attempt,
                                        .node = alloc->node,
                                        .tasks = (uint32_t)alloc->tasks,
                                        .part = alloc->part,
                                        .device_count = alloc->device_count,
                                        .first_device_alloc = history->devices.count};
    array_push(&history->attempt_nodes, attempt_node);

    for (size_t device = 0; device < alloc->device_count; device++)
        array_push(&history->devices, alloc->devices[device]);
}

size_t history_add_start(struct history *history, struct attempt attempt, const struct start *start)
{
    size_t number = history->attempts.count;
    attempt.first_attempt_node = history->attempt_nodes.count;
    attempt.attempt_node_count = start->node_alloc_count;
    array_push(&history->attempts, attempt);

    for (size_t index = 0; index < start->node_alloc_count; index++)
        add_attempt_node(history, number, &start->node_allocs[index]);
    return number;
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
    free(schedule->endings);
    free(schedule->added);
    free(schedule->rack_added);
    free(schedule->hardware_added);
    free(schedule->eligible);
    free((void *)schedule->reasons);
    free(schedule->lost_dependents);
    free(schedule->parts);
    free(schedule->queue_positions);

    array_free(&schedule->history.attempts);
    array_free(&schedule->history.downtimes);
    array_free(&schedule->history.attempt_nodes);
    array_free(&schedule->history.devices);
    array_free(&schedule->history.moments);
    array_free(&schedule->history.blames);

    array_free(&schedule->instances);
    arena_free(&schedule->arena);
    *schedule = (struct schedule){0};
}
