// A job is never released or cancelled from within the change that allows it. It is put in the heap
// of releases or of ends, at the present time if need be, and its driver plays that like any other
// event. So a long chain of dependencies needs no recursion, and a pass is never disturbed.
#include "scheduler/lifecycle/holds.h"

#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "scheduler/query.h"

static void tell_driver(const struct lifecycle *lifecycle, struct lifecycle_job *job,
                        enum hold_change change)
{
    if (lifecycle->hooks->hold_changed)
        lifecycle->hooks->hold_changed(lifecycle->context, job, change);
}

int64_t holds_release_time(const struct lifecycle *lifecycle, const struct lifecycle_job *job)
{
    const struct job_terms *terms = &job->terms;
    if (job->requeued != NEVER)
        return job->requeued + lifecycle->requeue_delay;
    if (terms->is_on_hold)
        return NEVER;

    int64_t begin = job->submitted + terms->begin_after;
    if (!terms->dependency)
        return begin;
    return max_i64(begin, dependency_met_at(terms->dependency));
}

static bool must_be_cancelled(const struct lifecycle *lifecycle, const struct job_terms *terms)
{
    if (!terms->dependency || !dependency_is_unsatisfiable(terms->dependency))
        return false;
    if (terms->kills_unsatisfiable != 0)
        return terms->kills_unsatisfiable > 0;
    return lifecycle->cancels_unsatisfiable;
}

// Sets the time at which a held job is released or cancelled, as far as that is known.
static void update_hold(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    if (must_be_cancelled(lifecycle, &job->terms) && job->cancel > now) {
        job->cancel = now;
        job->ending = ENDING_UNSATISFIABLE;
        lifecycle_update_end(lifecycle, job);
    }

    int64_t release = holds_release_time(lifecycle, job);
    if (release != NEVER)
        heap_set(&lifecycle->releases, job->slot, max_i64(release, now), job->sequence);
}

void holds_begin(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                 int64_t now)
{
    job->eligible = NEVER;
    job->ticket = NO_INDEX;
    job->held_shape = shape;
    job->held_place = 0;
    if (lifecycle->held_jobs_keep_place)
        job->held_place = scheduler_take_place(lifecycle->scheduler);

    lifecycle->held_count++;
    scheduler_count_held(lifecycle->scheduler, shape, 1);
    update_hold(lifecycle, job, now);
    tell_driver(lifecycle, job, HOLD_BEGINS);
}

void holds_end(struct lifecycle *lifecycle, struct lifecycle_job *job)
{
    heap_remove(&lifecycle->releases, job->slot);
    lifecycle->held_count--;
    scheduler_count_held(lifecycle->scheduler, job->held_shape, -1);
    tell_driver(lifecycle, job, HOLD_ENDS);
}

static void note_progress(struct lifecycle *lifecycle, struct lifecycle_job *held, int64_t now)
{
    update_hold(lifecycle, held, now);
    tell_driver(lifecycle, held, HOLD_PROGRESSES);
}

static void decide_conditions(struct lifecycle *lifecycle, struct prerequisite *prerequisite,
                              int64_t now)
{
    struct lifecycle_job *held = prerequisite_decide_next(prerequisite, now);
    for (; held; held = prerequisite_decide_next(prerequisite, now))
        note_progress(lifecycle, held, now);
}

void holds_note_start(struct lifecycle *lifecycle, const struct lifecycle_job *job, int64_t now)
{
    for (size_t index = 0; index < PREREQUISITES_PER_JOB; index++) {
        struct prerequisite *prerequisite = job->terms.prerequisites[index];
        if (!prerequisite)
            continue;
        prerequisite_note_start(prerequisite, now);
        decide_conditions(lifecycle, prerequisite, now);
    }
}

static void pass_turn_on(struct lifecycle *lifecycle, struct namesake *ended, int64_t now)
{
    struct namesake *next = namesakes_leave(&lifecycle->namesakes, ended);
    for (; next; next = namesake_take_turn(next)) {
        struct dependency *dependency = next->job->terms.dependency;
        if (!dependency)
            continue;
        dependency_meet_singleton(dependency, now);
        note_progress(lifecycle, next->job, now);
    }
}

void holds_note_end(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    if (job->terms.namesake)
        pass_turn_on(lifecycle, job->terms.namesake, now);

    // A job may depend on itself, or on its own array, so its own conditions must go first.
    job_terms_free(&job->terms);

    if (job->started == NEVER && job->evicted == NEVER)
        holds_note_start(lifecycle, job, now);

    for (size_t index = 0; index < PREREQUISITES_PER_JOB; index++) {
        struct prerequisite *prerequisite = job->terms.prerequisites[index];
        if (!prerequisite)
            continue;
        prerequisite_note_end(prerequisite, job->state == JOB_COMPLETED);
        decide_conditions(lifecycle, prerequisite, now);
    }
}

void lifecycle_link(struct lifecycle *lifecycle, struct lifecycle_job *job)
{
    struct namesake *namesake = job->terms.namesake;
    if (namesake)
        namesakes_join(&lifecycle->namesakes, namesake, job);
    if (job->terms.dependency)
        dependency_begin(job->terms.dependency, job, !namesake || namesake->has_turn);
}

void lifecycle_unlink(struct lifecycle *lifecycle, struct lifecycle_job *job)
{
    if (job->terms.namesake)
        namesakes_leave(&lifecycle->namesakes, job->terms.namesake);
    job_terms_free(&job->terms);
}

static void describe_hold(const struct lifecycle_job *job, int64_t now, struct error *words)
{
    const struct job_terms *terms = &job->terms;
    if (job->requeued != NEVER)
        error_write(words, false, "the end of the delay that follows a requeue");
    else if (terms->is_on_hold)
        error_write(words, false, "its user to release it from a hold");
    else if (terms->dependency && dependency_met_at(terms->dependency) > now)
        dependency_describe(terms->dependency, now, words);
    else if (job->submitted + terms->begin_after > now)
        error_write(words, false, "its begin time, %s after its submit",
                    human_duration(in_seconds(terms->begin_after)).text);
    else
        error_write(words, false, "its release, which is due now");
}

bool lifecycle_describe_obstacle(const struct lifecycle *lifecycle, const struct lifecycle_job *job,
                                 int64_t now, struct error *words)
{
    if (!lifecycle_job_is_held(job))
        return query_job_obstacle(lifecycle->scheduler, job->ticket, words);

    describe_hold(job, now, words);
    return true;
}

void lifecycle_compact(struct lifecycle *lifecycle, int64_t now, user_function *forget,
                       void *context)
{
    struct lifecycle_job **held = memory_zeroed(lifecycle->held_count, sizeof *held);
    uint32_t *shapes = memory_zeroed(lifecycle->held_count, sizeof *shapes);
    size_t count = 0;
    for (size_t slot = 0; slot < lifecycle->by_slot.count; slot++) {
        struct lifecycle_job *job = lifecycle->by_slot.items[slot];
        if (job && lifecycle_job_is_held(job)) {
            held[count] = job;
            shapes[count] = job->held_shape;
            count++;
        }
    }

    lifecycle->scheduler =
        scheduler_compact(lifecycle->scheduler, now, forget, context, shapes, count);
    for (size_t index = 0; index < count; index++)
        held[index]->held_shape = shapes[index];

    free(held);
    free(shapes);
}
