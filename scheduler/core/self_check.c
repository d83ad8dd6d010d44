// The part of a policy's `checks_caches` that runs after each pass. It works out afresh, from the
// list of running jobs, what the nodes have free and what the users hold. Each cache of an answer
// checks itself where it is used.
#include "base/util/memory.h"
#include "scheduler/core/preempt_state.h"

static void check_free_resources(const struct scheduler *scheduler, struct arena *scratch)
{
    const struct nodes *nodes = &scheduler->nodes;
    struct node_avail *expected = arena_zeroed(scratch, nodes->count, sizeof *expected);
    for (uint32_t node = 0; node < nodes->count; node++) {
        expected[node] = avail_clone(&nodes->empty_by_pool[nodes->avail[node].pool], scratch);
        expected[node].is_closed =
            nodes->states[node] != NODE_UP || nodes->presences[node] != NODE_PRESENT;
    }

    if (scheduler->preemption)
        grace_take_withheld(scheduler, expected);
    for (size_t index = 0; index < scheduler->running.count; index++) {
        if (scheduler->running.items[index]->awaits_room)
            continue;

        const struct allocation *allocation = &scheduler->running.items[index]->allocation;
        for (size_t part = 0; part < allocation->nodes.count; part++) {
            const struct node_alloc *alloc = &allocation->nodes.items[part];
            INVARIANT(nodes->states[alloc->node] != NODE_DOWN);
            avail_take(&expected[alloc->node], alloc);
        }
    }

    for (uint32_t node = 0; node < nodes->count; node++) {
        // An intersection with itself counts the node's `max_task_gpus` afresh.
        avail_intersect(&expected[node], &expected[node]);
        INVARIANT(expected[node].cpus >= 0 && expected[node].memory >= 0);
        INVARIANT(avail_equal(&expected[node], &nodes->avail[node]));
    }
}

static void check_held(const struct scheduler *scheduler, struct arena *scratch)
{
    const struct queue *queue = &scheduler->queue;
    const struct users *users = &scheduler->users;
    int64_t *jobs_by_shape = arena_zeroed(scratch, queue->shapes.count, sizeof *jobs_by_shape);
    struct quota *held = arena_zeroed(scratch, users->list.count, sizeof *held);

    for (size_t index = 0; index < scheduler->running.count; index++) {
        const struct running_job *job = scheduler->running.items[index];
        INVARIANT(job->position == index);
        INVARIANT(scheduler->running_by_ticket.items[job->ticket] == job);

        const struct shape *shape = scheduler_original_of(scheduler, job->ticket);
        jobs_by_shape[shape->number]++;
        if (shape->user != NO_INDEX) {
            held[shape->user].cpus += shape->total.cpus;
            held[shape->user].gpus += shape->total.gpus;
            held[shape->user].jobs++;
        }
    }

    for (size_t number = 0; number < queue->shapes.count; number++)
        INVARIANT(queue->shapes.items[number]->running_jobs == jobs_by_shape[number]);
    for (size_t number = 0; number < users->list.count; number++) {
        const struct quota *kept = &users->list.items[number].held;
        INVARIANT(kept->cpus == held[number].cpus && kept->gpus == held[number].gpus);
        INVARIANT(kept->jobs == held[number].jobs);
    }
}

void scheduler_check(const struct scheduler *scheduler)
{
    struct arena scratch = {0};
    check_free_resources(scheduler, &scratch);
    check_held(scheduler, &scratch);
    arena_free(&scratch);

    if (scheduler->preemption && scheduler->preemption->cohorts)
        cohort_check(scheduler);
    nodes_check(&scheduler->nodes);
    queue_check(&scheduler->queue);
}
