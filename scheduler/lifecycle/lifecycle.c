#include "scheduler/lifecycle/lifecycle.h"

#include "base/util/memory.h"
#include "base/util/prefetch.h"
#include "scheduler/lifecycle/holds.h"
#include "scheduler/speed.h"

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

struct lifecycle lifecycle_create(struct scheduler *scheduler, const struct cluster *cluster,
                                  const struct policy *policy, const struct lifecycle_hooks *hooks,
                                  void *context)
{
    return (struct lifecycle){
        .scheduler = scheduler,
        .cluster = cluster,
        .hooks = hooks,
        .context = context,
        .has_pool_speeds = cluster_has_speeds(cluster),
        .requeue_delay = policy->preemption.requeue_delay,
        .fails_victims = policy->preemption.fails_victims,
        .cancels_unsatisfiable = policy->slurm.cancels_unsatisfiable,
        .ages_while_held = policy->slurm.ages_while_held,
        .held_jobs_keep_place = policy_models_slurm(policy),
    };
}

void lifecycle_free(struct lifecycle *lifecycle)
{
    for (size_t slot = 0; slot < lifecycle->by_slot.count; slot++)
        if (lifecycle->by_slot.items[slot])
            lifecycle_unlink(lifecycle, lifecycle->by_slot.items[slot]);

    array_free(&lifecycle->by_slot);
    array_free(&lifecycle->by_ticket);
    array_free(&lifecycle->spare_slots);
    heap_free(&lifecycle->ends);
    heap_free(&lifecycle->releases);
}

uint32_t lifecycle_shape_of(const struct lifecycle *lifecycle, const struct lifecycle_job *job)
{
    if (job->ticket == NO_INDEX)
        return job->held_shape;
    return scheduler_shape_of(lifecycle->scheduler, job->ticket);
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

static void give_up_ticket(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    scheduler_remove(lifecycle->scheduler, job->ticket, now);
    lifecycle->by_ticket.items[job->ticket] = NULL;
    job->ticket = NO_INDEX;
}

const char *lifecycle_rejection(const struct lifecycle *lifecycle, const struct lifecycle_job *job,
                                uint32_t shape, int64_t jobs)
{
    const char *rejection = scheduler_rejection(lifecycle->scheduler, shape);
    if (rejection)
        return rejection;

    struct submission submission = {
        .shape = shape, .limit = job->limit, .time = job->submitted, .more_jobs = jobs - 1};
    return scheduler_refusal(lifecycle->scheduler, &submission);
}

void lifecycle_admit(const struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                     bool is_rejected, int64_t now)
{
    job->ending = ENDING_USUAL;
    job->eligible = NEVER;
    job->started = NEVER;
    job->deadline = NEVER;
    job->evicted = NEVER;
    job->requeued = NEVER;
    job->ended = NEVER;
    job->saved = 0;
    job->ticket = NO_INDEX;

    if (is_rejected)
        job->state = JOB_REJECTED;
    else if (job->cancel <= now)
        job->state = JOB_CANCELLED;
    else
        job->state = JOB_PENDING;

    if (job_state_is_final(job->state))
        job->ended = now;
    if (is_rejected && !scheduler_rejection(lifecycle->scheduler, shape))
        job->ending = ENDING_REFUSED;
}

static int64_t last_submit(const struct lifecycle_job *job)
{
    if (job->requeued != NEVER)
        return job->requeued;
    return job->submitted;
}

int64_t lifecycle_place_time(const struct lifecycle *lifecycle, const struct lifecycle_job *job)
{
    if (lifecycle->held_jobs_keep_place)
        return last_submit(job);
    return job->eligible;
}

// The job must be eligible.
static struct submission submission_of(const struct lifecycle *lifecycle,
                                       const struct lifecycle_job *job, uint32_t shape)
{
    struct submission submission = {.shape = shape, .limit = job->limit, .time = job->eligible};
    submission.submitted = job->submitted - job->terms.prior_age;
    if (lifecycle->ages_while_held)
        submission.time = last_submit(job);
    if (job->requeued == NEVER)
        submission.time -= job->terms.prior_age;
    return submission;
}

// `place` is as in struct submission.
static void queue_job(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                      uint64_t place)
{
    if (job->terms.dependency) {
        dependency_destroy(job->terms.dependency);
        job->terms.dependency = NULL;
    }

    struct submission submission = submission_of(lifecycle, job, shape);
    submission.place = place;
    assign_ticket(lifecycle, job, scheduler_submit(lifecycle->scheduler, &submission));
}

void lifecycle_restore_pending(struct lifecycle *lifecycle, struct lifecycle_job *job,
                               uint32_t shape, int64_t now)
{
    assign_slot(lifecycle, job);
    lifecycle_update_end(lifecycle, job);
    if (job->eligible == NEVER)
        holds_begin(lifecycle, job, shape, now);
    else
        queue_job(lifecycle, job, shape, 0);
}

void lifecycle_submit(struct lifecycle *lifecycle, struct lifecycle_job *job, uint32_t shape,
                      int64_t now)
{
    if (job_state_is_final(job->state)) {
        holds_note_end(lifecycle, job, now);
        return;
    }

    if (job_terms_link_jobs(&job->terms))
        lifecycle_link(lifecycle, job);
    int64_t release = holds_release_time(lifecycle, job);
    if (release <= now)
        job->eligible = release;
    lifecycle_restore_pending(lifecycle, job, shape, now);
}

void lifecycle_release_next(struct lifecycle *lifecycle)
{
    struct heap_entry next = *heap_top(&lifecycle->releases);
    struct lifecycle_job *job = lifecycle->by_slot.items[next.item];

    job->eligible = next.key;
    holds_end(lifecycle, job);
    queue_job(lifecycle, job, job->held_shape, job->held_place);
}

static bool spans_racks(const struct cluster *cluster, const struct start *start)
{
    if (cluster->switch_count == 0)
        return false;

    const struct node *nodes = cluster->nodes.items;
    for (size_t index = 1; index < start->node_alloc_count; index++)
        if (nodes[start->node_allocs[index].node].leaf != nodes[start->node_allocs[0].node].leaf)
            return true;
    return false;
}

static double hardware_slowdown(const struct lifecycle *lifecycle, const struct job_terms *terms,
                                const struct start *start)
{
    if (!lifecycle->has_pool_speeds && !terms->speeds && terms->recorded_speed == 0)
        return 1;

    int64_t recorded = terms->recorded_speed != 0 ? terms->recorded_speed : MILLION;
    return (double)recorded / (double)speed_of_start(lifecycle->cluster, start, terms->speeds);
}

// An attempt goes on from the job's last checkpoint.
static void begin_attempt(struct lifecycle *lifecycle, struct lifecycle_job *job,
                          const struct start *start, int64_t time)
{
    int64_t length = length_with_checkpoints(job->checkpoint, job->runtime - job->saved);
    job->started = time;
    job->pace =
        (struct attempt_pace){.length = length,
                              .finish = time + length,
                              .slowdown = 1,
                              .hardware_slowdown = hardware_slowdown(lifecycle, &job->terms, start),
                              .rack_slowdown = 1,
                              .gpu_slowdown = 1,
                              .since = time,
                              .spans_racks = spans_racks(lifecycle->cluster, start)};

    if (job->pace.spans_racks && job->terms.across_racks != 0)
        job->pace.rack_slowdown = (double)job->terms.across_racks / MILLION;
    if (job->pace.rack_slowdown != 1 || job->pace.hardware_slowdown != 1)
        attempt_pace_set_slowdown(&job->pace, 1, time);
    lifecycle_update_end(lifecycle, job);
}

bool lifecycle_restore_running(struct lifecycle *lifecycle, struct lifecycle_job *job,
                               uint32_t shape, struct start start)
{
    INVARIANT(job->state == JOB_RUNNING && job->started != NEVER && job->eligible != NEVER);
    struct submission submission = submission_of(lifecycle, job, shape);
    if (!scheduler_restore(lifecycle->scheduler, &submission, job->started, &start))
        return false;

    assign_slot(lifecycle, job);
    assign_ticket(lifecycle, job, start.ticket);
    begin_attempt(lifecycle, job, &start, job->started);
    return true;
}

static void start_job(struct lifecycle *lifecycle, const struct start *start, int64_t now)
{
    struct lifecycle_job *job = lifecycle->by_ticket.items[start->ticket];
    set_state(job, JOB_RUNNING);
    job->deadline = start->deadline != 0 ? start->deadline : NEVER;
    begin_attempt(lifecycle, job, start, now);

    if (job->evicted == NEVER && job_terms_link_jobs(&job->terms))
        holds_note_start(lifecycle, job, now);
    if (lifecycle->hooks->started)
        lifecycle->hooks->started(lifecycle->context, job, start);
}

static void stop_attempt(struct lifecycle *lifecycle, struct lifecycle_job *job, struct stop stop)
{
    if (lifecycle->hooks->stopping)
        lifecycle->hooks->stopping(lifecycle->context, job, stop);
}

// The job must have left the heap of ends, and its attempt must have been stopped.
static void close_job(struct lifecycle *lifecycle, struct lifecycle_job *job, enum job_state state,
                      int64_t now)
{
    enum job_state previous = job->state;
    if (job->ticket == NO_INDEX)
        holds_end(lifecycle, job);
    else
        give_up_ticket(lifecycle, job, now);

    set_state(job, state);
    job->ended = now;
    lifecycle->by_slot.items[job->slot] = NULL;
    array_push(&lifecycle->spare_slots, job->slot);

    if (job_terms_link_jobs(&job->terms))
        holds_note_end(lifecycle, job, now);
    if (lifecycle->hooks->ended)
        lifecycle->hooks->ended(lifecycle->context, job, previous);
}

static void end_evicted_job(struct lifecycle *lifecycle, struct lifecycle_job *job,
                            enum interruption interruption, int64_t now)
{
    if (interruption == INTERRUPTION_NODE) {
        job->ending = ENDING_NODE_DOWN;
        close_job(lifecycle, job, JOB_FAILED, now);
    } else {
        job->ending = ENDING_PREEMPTED;
        close_job(lifecycle, job, lifecycle->fails_victims ? JOB_FAILED : JOB_CANCELLED, now);
    }
}

static void requeue_job(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    uint32_t shape = lifecycle_shape_of(lifecycle, job);
    give_up_ticket(lifecycle, job, now);
    job->requeued = now;
    holds_begin(lifecycle, job, shape, now);
}

// The scheduler has already taken the job off its nodes.
static void evict_job(struct lifecycle *lifecycle, struct eviction eviction,
                      enum interruption interruption, int64_t now)
{
    struct lifecycle_job *job = lifecycle->by_ticket.items[eviction.ticket];
    struct stop stop = {.interruption = interruption, .mode = eviction.mode};
    if (interruption == INTERRUPTION_NODE && job->terms.no_requeue)
        stop.mode = PREEMPT_MODE_CANCEL;

    stop_attempt(lifecycle, job, stop);
    heap_remove(&lifecycle->ends, job->slot);
    if (stop.mode == PREEMPT_MODE_CANCEL) {
        end_evicted_job(lifecycle, job, interruption, now);
        return;
    }

    job->saved += lifecycle_job_saved_work(job, now);
    set_state(job, JOB_PENDING);
    job->started = NEVER;
    job->evicted = now;
    lifecycle_update_end(lifecycle, job);
    if (stop.mode == PREEMPT_MODE_REQUEUE)
        requeue_job(lifecycle, job, now);

    if (lifecycle->hooks->evicted)
        lifecycle->hooks->evicted(lifecycle->context, job);
}

static void evict_jobs(struct lifecycle *lifecycle, const struct decisions *decisions,
                       enum interruption interruption, int64_t now)
{
    for (size_t index = 0; index < decisions->evictions.count; index++)
        evict_job(lifecycle, decisions->evictions.items[index], interruption, now);
}

int64_t lifecycle_pass(struct lifecycle *lifecycle, int64_t now, size_t max_starts)
{
    const struct decisions *decisions = scheduler_pass(lifecycle->scheduler, now, max_starts);
    evict_jobs(lifecycle, decisions, INTERRUPTION_EVICTION, now);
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

bool lifecycle_start_on(struct lifecycle *lifecycle, struct lifecycle_job *job,
                        const uint32_t *nodes, size_t node_count, int64_t now)
{
    INVARIANT(job->state == JOB_PENDING && !lifecycle_job_is_held(job));
    struct given_nodes given = {
        .nodes = nodes, .count = node_count, .prior_runtime = job->terms.prior_runtime};
    const struct start *start = scheduler_start_on(lifecycle->scheduler, job->ticket, &given, now);
    if (start)
        start_job(lifecycle, start, now);
    return start != NULL;
}

void lifecycle_set_node_state(struct lifecycle *lifecycle, uint32_t node, enum node_state state,
                              int64_t now)
{
    const struct decisions *decisions =
        scheduler_set_node_state(lifecycle->scheduler, node, state, now);
    evict_jobs(lifecycle, decisions, INTERRUPTION_NODE, now);
}

void lifecycle_interrupt(struct lifecycle *lifecycle, uint32_t ticket, int64_t notice, int64_t now)
{
    lifecycle->by_ticket.items[ticket]->pace.notice = notice;
    const struct decisions *decisions = scheduler_interrupt(lifecycle->scheduler, ticket, now);
    evict_jobs(lifecycle, decisions, INTERRUPTION_NODE, now);
}

void lifecycle_set_slowdown(struct lifecycle *lifecycle, struct lifecycle_job *job, double slowdown,
                            int64_t now)
{
    INVARIANT(job->state == JOB_RUNNING && !job->pace.is_failing);
    attempt_pace_set_slowdown(&job->pace, slowdown, now);
    lifecycle_update_end(lifecycle, job);
}

void lifecycle_set_paused(struct lifecycle *lifecycle, struct lifecycle_job *job, bool is_paused,
                          int64_t now)
{
    INVARIANT(job->state == JOB_RUNNING && !job->pace.is_failing);
    attempt_pace_set_paused(&job->pace, is_paused, now);
    heap_remove(&lifecycle->ends, job->slot);
    lifecycle_update_end(lifecycle, job);
}

void lifecycle_fail_attempt(struct lifecycle *lifecycle, struct lifecycle_job *job, int64_t now)
{
    INVARIANT(job->state == JOB_RUNNING);
    job->pace.is_failing = true;
    job->pace.finish = now;
    lifecycle_update_end(lifecycle, job);
}

// The job must have left the heap of ends.
static void end_job(struct lifecycle *lifecycle, struct lifecycle_job *job, enum job_state state,
                    int64_t now)
{
    if (job->state == JOB_RUNNING)
        stop_attempt(lifecycle, job, (struct stop){.interruption = INTERRUPTION_NONE});
    close_job(lifecycle, job, state, now);
}

void lifecycle_end_next(struct lifecycle *lifecycle)
{
    struct heap_entry next = heap_pop(&lifecycle->ends);
    struct lifecycle_job *job = lifecycle->by_slot.items[next.item];

    // On a large cluster, a job's record has left the processor's cache by the time that it ends.
    if (!heap_is_empty(&lifecycle->ends))
        prefetch(lifecycle->by_slot.items[heap_top(&lifecycle->ends)->item], sizeof *job);

    enum job_state state = JOB_CANCELLED;
    if (job->state == JOB_RUNNING) {
        struct prospect prospect = lifecycle_job_prospect(job);
        state = prospect.state;
        job->ending = prospect.ending;
    }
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
