#include "sim/engine/lost_dependents.h"

#include "base/util/memory.h"
#include "sim/engine/engine_state.h"

typedef ARRAY(struct prerequisite *) prerequisite_stack;

// Marks the prerequisites that the job is part of. Those that are new go on the stack, if there is
// one.
static void mark_prerequisites(const struct lifecycle_job *job, prerequisite_stack *stack)
{
    for (size_t index = 0; index < PREREQUISITES_PER_JOB; index++) {
        struct prerequisite *prerequisite = job->terms.prerequisites[index];
        if (!prerequisite || prerequisite->has_loss)
            continue;

        prerequisite->has_loss = true;
        if (stack)
            array_push(stack, prerequisite);
    }
}

void lost_dependents_note_loss(const struct lifecycle_job *job)
{
    mark_prerequisites(job, NULL);
}

static void lose(struct engine *engine, const struct lifecycle_job *job, prerequisite_stack *stack)
{
    struct schedule *schedule = engine->schedule;
    if (!schedule->lost_dependents)
        schedule->lost_dependents = memory_zeroed(engine->job_count, sizeof(bool));

    schedule->lost_dependents[((const struct active_job *)job)->index] = true;
    mark_prerequisites(job, stack);
}

static bool is_unsatisfiable_by_loss(const struct dependency *dependency)
{
    if (!dependency || !dependency_is_unsatisfiable(dependency))
        return false;

    for (size_t index = 0; index < dependency->count; index++) {
        const struct condition *condition = &dependency->conditions[index];
        if (condition->is_impossible && condition->prerequisite->has_loss)
            return true;
    }
    return false;
}

void lost_dependents_note_cancel(struct engine *engine, const struct lifecycle_job *job)
{
    if (is_unsatisfiable_by_loss(job->terms.dependency))
        lose(engine, job, NULL);
}

// The conditions wait for a job that will never start or end. Unless the run is stranded, a job
// that needs only one of its conditions may yet have another met.
static void lose_waiters(struct engine *engine, const struct condition_list *conditions,
                         prerequisite_stack *stack)
{
    const struct condition *condition = LIST_FIRST(conditions);
    for (; condition; condition = LIST_NEXT(condition, link))
        if (condition->dependency->needs_all || engine->schedule->stranded > 0)
            lose(engine, condition->dependency->job, stack);
}

void lost_dependents_find_unfinished(struct engine *engine)
{
    const struct lifecycle *lifecycle = &engine->lifecycle;
    prerequisite_stack stack = {0};
    for (size_t slot = 0; slot < lifecycle->by_slot.count; slot++) {
        const struct lifecycle_job *job = lifecycle->by_slot.items[slot];
        if (!job)
            continue;

        if (is_unsatisfiable_by_loss(job->terms.dependency))
            lose(engine, job, &stack);
        else if (engine->schedule->stranded > 0 && !lifecycle_job_is_held(job))
            mark_prerequisites(job, &stack);
    }

    while (stack.count > 0) {
        const struct prerequisite *prerequisite = array_pop(&stack);
        lose_waiters(engine, &prerequisite->awaiting_start, &stack);
        lose_waiters(engine, &prerequisite->awaiting_end, &stack);
    }
    array_free(&stack);
}
