// Decides whether one job is taken. What can be told from its request alone is the shape's
// rejection (shapes.c). Here it is the job's time limit, and what has been submitted before it.
#include "scheduler/core/state.h"

// Whether some alternative allows the limit. If none does, the first one's reason is given.
static bool allows_time(const struct shape *shape, int64_t limit, struct error *why_not)
{
    struct error ignored;
    for (const struct shape *part = shape->alternative; part; part = part->alternative) {
        if (limits_allow_time(part, limit, &ignored))
            return true;
    }
    return limits_allow_time(shape, limit, why_not);
}

const char *scheduler_refusal(struct scheduler *scheduler, const struct submission *job)
{
    if (!scheduler->has_variants)
        return NULL;

    struct shape *shape = scheduler_shape_at(scheduler, job->shape);
    int64_t limit = job->limit == NEVER ? PLANNED_WITHOUT_LIMIT : job->limit;
    struct error why;
    if (allows_time(shape, limit, &why) &&
        limits_allow_submit(&scheduler->limits, shape, 1 + job->more_jobs, &why) &&
        variants_allow(scheduler, shape, limit, job->time, &why))
        return NULL;
    return intern_text(&scheduler->catalog.lists, why.text);
}

void scheduler_count_held(struct scheduler *scheduler, uint32_t shape, int64_t jobs)
{
    scheduler->held_jobs += jobs;
    limits_count_submitted(&scheduler->limits, scheduler_shape_at(scheduler, shape)->limits, jobs);
}
