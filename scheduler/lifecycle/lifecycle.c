#include "scheduler/lifecycle/lifecycle.h"

#include <math.h>

#include "base/util/memory.h"

// The arrows of the drawing in lifecycle.h, by the state that they leave and the one they enter.
static const bool IS_LEGAL[JOB_STATES][JOB_STATES] = {
    [JOB_PENDING] = {[JOB_RUNNING] = true, [JOB_CANCELLED] = true, [JOB_FAILED] = true},
    [JOB_RUNNING] = {[JOB_PENDING] = true,
                     [JOB_COMPLETED] = true,
                     [JOB_TIMEOUT] = true,
                     [JOB_CANCELLED] = true,
                     [JOB_FAILED] = true},
};

static void set_state(struct lifecycle_job *job, enum job_state state)
{
    INVARIANT(IS_LEGAL[job->state][state]);
    job->state = state;
}

void lifecycle_free(struct lifecycle *lifecycle)
{
    array_free(&lifecycle->by_slot);
    array_free(&lifecycle->by_ticket);
    array_free(&lifecycle->spare_slots);
    heap_free(&lifecycle->ends);
}

// When the job will end if nothing else happens to it; NEVER if it would wait for ever.
static int64_t end_time(const struct lifecycle_job *job)
{
    if (job->state != JOB_RUNNING)
        return job->cancel;

    int64_t duration = min_i64(job->pace.finish - job->started, job->limit);
    return min_i64(job->started + duration, job->cancel);
}

// Where several ends fall together, completing wins over the limit, and the limit over the cancel.
enum job_state lifecycle_job_prospect(const struct lifecycle_job *job)
{
    if (job->pace.is_failing)
        return JOB_FAILED;

    int64_t end = end_time(job);
    if (end == job->pace.finish)
        return JOB_COMPLETED;
    if (end - job->started == job->limit)
        return JOB_TIMEOUT;
    return JOB_CANCELLED;
}

int64_t lifecycle_job_waiting_since(const struct lifecycle_job *job)
{
    if (job->evicted != NEVER)
        return job->evicted;
    return job->eligible;
}

static double progress_at(const struct attempt_pace *pace, int64_t now)
{
    return pace->progress + (double)(now - pace->since) / pace->slowdown;
}

int64_t lifecycle_job_progress(const struct lifecycle_job *job, int64_t now)
{
    // Without any slowdown, there is no need to round.
    if (job->pace.slowdown == 1 && job->pace.since == job->started)
        return now - job->started;
    return llround(progress_at(&job->pace, now));
}

int64_t lifecycle_job_checkpoints(const struct lifecycle_job *job, int64_t now)
{
    int64_t planned = checkpoints_in(job->checkpoint, job->runtime - job->saved);
    if (planned == 0)
        return 0;

    int64_t period = job->checkpoint.every + job->checkpoint.cost;
    return min_i64(lifecycle_job_progress(job, now) / period, planned);
}

static void update_end(struct lifecycle *lifecycle, const struct lifecycle_job *job)
{
    int64_t end = end_time(job);
    if (end != NEVER)
        heap_set(&lifecycle->ends, job->slot, end, job->sequence);
}

static void assign_slot(struct lifecycle *lifecycle, struct lifecycle_job *job)
{
    if (lifecycle->spare_slots.count > 0) {
        job->slot = array_pop(&lifecycle->spare_slots);
        lifecycle->by_slot.items[job->slot] = job;
    } else {
        job->slot = (uint32_t)lifecycle->by_slot.count;
        array_push(&lifecycle->by_slot, job);
    }
}

static void assign_ticket(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t ticket)
{
    while (lifecycle->by_ticket.count <= ticket)
        array_push(&lifecycle->by_ticket, NULL);
    lifecycle->by_ticket.items[ticket] = job;
    job->ticket = ticket;
}

void lifecycle_admit(const struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                     int64_t now)
{
    job->eligible = NEVER;
    job->started = NEVER;
    job->evicted = NEVER;
    job->ended = NEVER;
    job->saved = 0;
    job->ticket = NO_INDEX;

    if (scheduler_rejection(lifecycle->scheduler, shape))
        job->state = JOB_REJECTED;
    else if (job->cancel <= now)
        job->state = JOB_CANCELLED;
    else
        job->state = JOB_PENDING;

    if (job_state_is_final(job->state))
        job->ended = now;
}

void lifecycle_hold(struct lifecycle *lifecycle, struct lifecycle_job *job)
{
    INVARIANT(job->state == JOB_PENDING);
    job->eligible = NEVER;
    job->ticket = NO_INDEX;
    assign_slot(lifecycle, job);
    update_end(lifecycle, job);
}

void lifecycle_release(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                       int64_t now)
{
    INVARIANT(lifecycle_job_is_held(job));
    job->eligible = now;

    struct submission submission = {.shape = shape, .limit = job->limit, .time = now};
    uint32_t ticket = scheduler_submit(lifecycle->scheduler, &submission);
    assign_ticket(lifecycle, job, ticket);
}

void lifecycle_queue(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape)
{
    lifecycle_hold(lifecycle, job);
    lifecycle_release(lifecycle, job, shape, job->submitted);
}

// An attempt goes on from the job's last checkpoint, at full speed.
static void begin_attempt(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t time)
{
    int64_t length = length_with_checkpoints(job->checkpoint, job->runtime - job->saved);
    job->started = time;
    job->pace = (struct attempt_pace){
        .length = length, .finish = time + length, .slowdown = 1, .since = time};
    update_end(lifecycle, job);
}

bool lifecycle_restore(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                       struct start start)
{
    INVARIANT(job->state == JOB_RUNNING && job->started != NEVER);
    struct submission submission = {.shape = shape, .limit = job->limit, .time = job->submitted};
    if (!scheduler_restore(lifecycle->scheduler, &submission, job->started, &start))
        return false;

    job->eligible = job->submitted;
    assign_slot(lifecycle, job);
    assign_ticket(lifecycle, job, start.ticket);
    begin_attempt(lifecycle, job, job->started);
    return true;
}

static void start_job(struct lifecycle *lifecycle, const struct start *start, int64_t now)
{
    struct lifecycle_job *job = lifecycle->by_ticket.items[start->ticket];
    set_state(job, JOB_RUNNING);
    begin_attempt(lifecycle, job, now);

    if (lifecycle->hooks->started)
        lifecycle->hooks->started(lifecycle->context, job, start);
}

// The scheduler has already put the job back in its queue.
static void evict_job(struct lifecycle *lifecycle, uint32_t ticket, enum interruption interruption,
                      int64_t now)
{
    struct lifecycle_job *job = lifecycle->by_ticket.items[ticket];
    if (lifecycle->hooks->stopping)
        lifecycle->hooks->stopping(lifecycle->context, job, interruption);

    job->saved += lifecycle_job_checkpoints(job, now) * job->checkpoint.every;
    set_state(job, JOB_PENDING);
    job->started = NEVER;
    job->evicted = now;
    heap_remove(&lifecycle->ends, job->slot);
    update_end(lifecycle, job);

    if (lifecycle->hooks->evicted)
        lifecycle->hooks->evicted(lifecycle->context, job);
}

int64_t lifecycle_pass(struct lifecycle *lifecycle, int64_t now, size_t max_starts)
{
    const struct decisions *decisions = scheduler_pass(lifecycle->scheduler, now, max_starts);
    for (size_t index = 0; index < decisions->evictions.count; index++)
        evict_job(lifecycle, decisions->evictions.items[index].ticket, INTERRUPTION_EVICTION, now);
    for (size_t index = 0; index < decisions->starts.count; index++)
        start_job(lifecycle, &decisions->starts.items[index], now);
    return decisions->next_pass;
}

void lifecycle_start_now(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    INVARIANT(job->state == JOB_PENDING && !lifecycle_job_is_held(job));
    const struct start *start = scheduler_start_now(lifecycle->scheduler, job->ticket, now);
    if (start)
        start_job(lifecycle, start, now);
}

void lifecycle_set_node_state(struct lifecycle *lifecycle, uint32_t node, enum node_state state,
                              int64_t now)
{
    const struct decisions *decisions =
        scheduler_set_node_state(lifecycle->scheduler, node, state, now);
    for (size_t index = 0; index < decisions->evictions.count; index++)
        evict_job(lifecycle, decisions->evictions.items[index].ticket, INTERRUPTION_NODE, now);
}

void lifecycle_set_slowdown(struct lifecycle *lifecycle, struct lifecycle_job *job, double slowdown,
                            int64_t now)
{
    INVARIANT(job->state == JOB_RUNNING && !job->pace.is_failing);
    struct attempt_pace *pace = &job->pace;
    pace->progress = progress_at(pace, now);
    pace->since = now;
    pace->slowdown = slowdown;

    // A finish beyond the end of the clock need only stay beyond it, and must not overflow.
    double time_left = fmax((double)pace->length - pace->progress, 0) * slowdown;
    pace->finish = now + llround(fmin(time_left, (double)CLOCK_MAX + 1));
    update_end(lifecycle, job);
}

void lifecycle_fail_attempt(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    INVARIANT(job->state == JOB_RUNNING);
    job->pace.is_failing = true;
    job->pace.finish = now;
    update_end(lifecycle, job);
}

// The job must have left the heap of ends.
static void end_job(struct lifecycle *lifecycle, struct lifecycle_job *job, enum job_state state,
                    int64_t now)
{
    enum job_state previous = job->state;
    if (previous == JOB_RUNNING && lifecycle->hooks->stopping)
        lifecycle->hooks->stopping(lifecycle->context, job, INTERRUPTION_NONE);

    set_state(job, state);
    job->ended = now;

    // A held job has no ticket.
    if (job->ticket != NO_INDEX) {
        scheduler_remove(lifecycle->scheduler, job->ticket, now);
        lifecycle->by_ticket.items[job->ticket] = NULL;
        job->ticket = NO_INDEX;
    }
    lifecycle->by_slot.items[job->slot] = NULL;
    array_push(&lifecycle->spare_slots, job->slot);

    if (lifecycle->hooks->ended)
        lifecycle->hooks->ended(lifecycle->context, job, previous);
}

void lifecycle_end_next(struct lifecycle *lifecycle)
{
    struct heap_entry next = heap_pop(&lifecycle->ends);
    struct lifecycle_job *job = lifecycle->by_slot.items[next.item];

    enum job_state state = JOB_CANCELLED;
    if (job->state == JOB_RUNNING)
        state = lifecycle_job_prospect(job);
    end_job(lifecycle, job, state, next.key);
}

void lifecycle_cancel(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    heap_remove(&lifecycle->ends, job->slot);
    end_job(lifecycle, job, JOB_CANCELLED, now);
}

void lifecycle_fail(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    heap_remove(&lifecycle->ends, job->slot);
    end_job(lifecycle, job, JOB_FAILED, now);
}
