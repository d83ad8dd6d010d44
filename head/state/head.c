// Within an instant the head keeps the engine's order: jobs end, nodes come and go, held jobs are
// released, others arrive, and then there is one pass, and perhaps a round of the autoscaler.
// tests/head/test_head_replay.c holds the two to the same schedules.
#include "head/state/head.h"

#include "base/util/memory.h"
#include "head/state/allocation.h"
#include "head/state/dependencies.h"
#include "head/state/recovery.h"
#include "head/state/retention.h"
#include "head/state/saving.h"
#include "head/state/scaling.h"
#include "head/state/state_folder.h"
#include "head/state/wall_clock.h"
#include "workloads/model/request_terms.h"

static void recount(struct head *head, enum job_state from, enum job_state to)
{
    head->counts[from]--;
    head->counts[to]++;
}

static void mark_job_and_user(struct head *head, struct live_job *job)
{
    saving_mark_job(head, job);
    saving_mark_user_of(head, job);
}

static void on_started(void *context, struct lifecycle_job *life, const struct start *start)
{
    struct head *head = context;
    struct live_job *job = (struct live_job *)life;
    job->allocation = allocation_write(&head->cluster, start);
    mark_job_and_user(head, job);

    recount(head, JOB_PENDING, JOB_RUNNING);
    head->starts++;
    head->seconds_waited += in_seconds(life->started - lifecycle_job_waiting_since(life));
}

static void on_stopping(void *context, struct lifecycle_job *life, struct stop stop)
{
    struct head *head = context;
    if (stop.interruption == INTERRUPTION_NONE)
        return;

    struct live_job *job = (struct live_job *)life;
    job->has_lost_node = stop.interruption == INTERRUPTION_NODE;
    mark_job_and_user(head, job);
    head->evictions++;
}

static void on_evicted(void *context, struct lifecycle_job *life)
{
    struct head *head = context;
    struct live_job *job = (struct live_job *)life;
    free(job->allocation);
    job->allocation = NULL;
    recount(head, JOB_RUNNING, JOB_PENDING);
}

// This marks nothing, because a job that a client stops is on the disk as stopped before it ends.
static void on_ended(void *context, struct lifecycle_job *life, enum job_state previous)
{
    struct head *head = context;
    retention_add(head, (struct live_job *)life);
    recount(head, previous, life->state);
    head->ends++;
}

static void on_hold_changed(void *head, struct lifecycle_job *life, enum hold_change change)
{
    if (change == HOLD_PROGRESSES || !lifecycle_job_is_held(life))
        saving_mark_job(head, (struct live_job *)life);
}

static const struct lifecycle_hooks HOOKS = {
    .started = on_started,
    .stopping = on_stopping,
    .evicted = on_evicted,
    .ended = on_ended,
    .hold_changed = on_hold_changed,
};

static int64_t next_due(const struct head *head)
{
    return min_i64(lifecycle_next_end(&head->lifecycle), lifecycle_next_release(&head->lifecycle));
}

static void end_next_job(struct head *head)
{
    mark_job_and_user(head, (struct live_job *)lifecycle_next_to_end(&head->lifecycle));
    lifecycle_end_next(&head->lifecycle);
}

// Ends or releases each job that is due by `time`, at its own time.
static void play_due_jobs(struct head *head, int64_t time)
{
    struct lifecycle *lifecycle = &head->lifecycle;
    while (next_due(head) <= time) {
        if (lifecycle_next_release(lifecycle) < lifecycle_next_end(lifecycle))
            lifecycle_release_next(lifecycle);
        else
            end_next_job(head);
    }
}

// When a job or a node next changes, or the autoscaler's round is due.
static int64_t next_change(const struct head *head)
{
    if (!head->provider)
        return next_due(head);
    return min_i64(next_due(head), provider_next_event(head->provider));
}

// Nothing may be due before `time`.
static void play_changes(struct head *head, int64_t time)
{
    while (lifecycle_next_end(&head->lifecycle) <= time)
        end_next_job(head);
    if (head->provider)
        provider_play_events(head->provider, time);
    play_due_jobs(head, time);
}

static void make_pass(struct head *head, int64_t time)
{
    head->next_pass = NEVER;
    if (!scheduler_has_waiting(head->lifecycle.scheduler))
        return;

    int64_t next_pass = lifecycle_pass(&head->lifecycle, time, SIZE_MAX);
    if (scheduler_has_waiting(head->lifecycle.scheduler))
        head->next_pass = next_pass;
}

static int64_t next_instant(const struct head *head)
{
    return min_i64(next_change(head), head->next_pass);
}

static void play_through(struct head *head, int64_t last)
{
    for (int64_t time = next_instant(head); time <= last; time = next_instant(head)) {
        play_changes(head, time);
        make_pass(head, time);
        if (head->provider)
            provider_scale(head->provider, time);
    }
}

void head_advance(struct head *head, int64_t now)
{
    head->now = max_i64(head->now, now);
    play_through(head, head->now - 1);
    retention_collect(head);
    saving_write_progress(head);
}

int64_t head_next_event(const struct head *head)
{
    int64_t next = min_i64(next_instant(head), retention_next_expiry(head));
    if (saving_is_behind(head))
        next = min_i64(next, head->next_save);
    return next;
}

struct live_job *head_find(const struct head *head, const char *id)
{
    struct live_job *job = roster_find(&head->roster, id);
    if (!job || job->is_arriving)
        return NULL;
    return job;
}

// Plays what comes before the changes that clients ask for at the present time.
static void begin_instant(struct head *head)
{
    if (next_change(head) > head->now)
        return;

    play_changes(head, head->now);
    head->next_pass = head->now;
}

// A limit on submitted jobs must also count those that are proposed together.
static void count_proposal(struct head *head, const struct change *change, int64_t jobs)
{
    if (change->kind == CHANGE_SUBMIT && !live_job_is_finished(change->job))
        scheduler_count_held(head->lifecycle.scheduler, change->shape, jobs);
}

void head_propose_submit(struct head *head, struct live_job *job, const struct job_request *request)
{
    // A job that ends at this instant no longer counts towards a limit on submitted jobs.
    begin_instant(head);

    head->last_sequence++;
    job->life.sequence = head->last_sequence;
    job->life.submitted = head->now;
    job->life.cancel = NEVER;
    if (request->cancel_after != NEVER)
        job->life.cancel = head->now + request->cancel_after;

    struct scheduler *scheduler = head->lifecycle.scheduler;
    uint32_t shape = scheduler_shape_for(scheduler, &request->request);
    const char *rejection = lifecycle_rejection(&head->lifecycle, &job->life, shape, 1);
    lifecycle_admit(&head->lifecycle, &job->life, shape, rejection != NULL, head->now);
    if (rejection)
        job->reason = memory_text(rejection);

    // Most jobs can be stored as they will be once they are queued, which spares a second write.
    if (!request_source_holds_job(request_source(&request->request)))
        job->life.eligible = head->now;

    // The job is in the roster at once, so that another submit cannot take its id.
    job->is_arriving = true;
    roster_add(&head->roster, job);

    struct change change = {
        .kind = CHANGE_SUBMIT, .job = job, .shape = shape, .request = memory_text(request->json)};
    array_push(&head->proposals, change);
    head->proposed_submits++;
    count_proposal(head, &change, 1);
}

void head_propose(struct head *head, enum change_kind kind, struct live_job *job)
{
    // The use of a job that is stopped must reach the disk together with its end.
    if (kind == CHANGE_STOP)
        saving_mark_user_of(head, job);

    job->is_leaving = kind == CHANGE_DELETE;
    array_push(&head->proposals, (struct change){.kind = kind, .job = job});
}

static void apply_submit(struct head *head, struct live_job *job, uint32_t shape)
{
    job->is_arriving = false;
    head->counts[job->life.state]++;
    head->submits++;

    // The store has yet to be told what the job's dependency and its holds come to.
    if (lifecycle_job_is_held(&job->life))
        saving_mark_job(head, job);

    dependencies_resolve(job, &head->roster);
    lifecycle_submit(&head->lifecycle, &job->life, shape, head->now);
    if (!live_job_is_finished(job))
        return;

    // Slurm's fair share ranks all known users, even one who has never had a job queued.
    saving_mark_user(head, scheduler_user_of(head->lifecycle.scheduler, shape));
    retention_add(head, job);
}

// Only a submit or a stop calls for a pass. One after a delete could start a job that `run` would
// not, since fair share reorders the queue as time goes by.
static void apply_change(struct head *head, const struct change *change)
{
    struct live_job *job = change->job;
    switch (change->kind) {
    case CHANGE_SUBMIT:
        apply_submit(head, job, change->shape);
        head->next_pass = head->now;
        break;
    case CHANGE_STOP:
        // The job may have ended at this very instant, or two clients may have asked at once.
        if (!live_job_is_finished(job))
            lifecycle_cancel(&head->lifecycle, &job->life, head->now);
        head->next_pass = head->now;
        break;
    case CHANGE_DELETE:
        retention_drop(head, job);
        break;
    }
}

static void withdraw_change(struct head *head, const struct change *change)
{
    if (change->kind == CHANGE_SUBMIT)
        roster_remove(&head->roster, change->job);
    else
        change->job->is_leaving = false;
}

bool head_commit(struct head *head, struct error *error)
{
    bool is_saved = saving_write_proposals(head, error);

    begin_instant(head);

    for (size_t index = 0; index < head->proposals.count; index++) {
        struct change *change = &head->proposals.items[index];
        count_proposal(head, change, -1);
        if (is_saved)
            apply_change(head, change);
        else
            withdraw_change(head, change);
        free(change->request);
    }
    head->proposals.count = 0;
    head->proposed_submits = 0;

    play_through(head, head->now);
    saving_write_progress(head);
    return is_saved;
}

int64_t head_origin(const char *state_folder, int64_t now)
{
    if (!state_folder || !state_folder_has_state(state_folder))
        return now;

    // Nothing is committed. If the state cannot be read, head_open will say why.
    int64_t origin = now;
    struct error ignored;
    struct store *store = store_open(state_folder, &ignored);
    if (store)
        store_origin(store, &origin, &ignored);
    store_close(store);
    return origin;
}

static bool open_store(struct head *head, const char *folder, int64_t *origin, struct error *error)
{
    head->store = store_open(folder, error);
    return head->store && store_origin(head->store, origin, error);
}

static void create_scheduler(struct head *head, const struct head_config *config, int64_t origin)
{
    struct wall_clock clock = {.origin = origin, .speed = config->speed};
    head->cluster =
        wall_clock_cluster(clock, config->submit_context.cluster, config->policy, &head->arena);
    struct policy policy = wall_clock_policy(clock, config->policy, &head->arena);
    policy.own.origin = origin;
    head->pass_interval = policy_max_pass_delay(&policy);

    struct scheduler *scheduler = scheduler_create(&head->cluster, &policy, config->seed);
    head->lifecycle = lifecycle_create(scheduler, &head->cluster, &policy, &HOOKS, head);
    scaling_open(head, config->seed);
}

bool head_open(struct head *head, const struct head_config *config, int64_t now,
               struct error *error)
{
    *head = (struct head){
        .submit_context = config->submit_context,
        .speed = config->speed,
        .now = now,
        .retention = config->retention,
    };

    int64_t origin = config->origin;
    if (config->state_folder && !open_store(head, config->state_folder, &origin, error))
        return false;
    create_scheduler(head, config, origin);
    if (head->store && !(recovery_load(head, error) && store_commit(head->store, error)))
        return false;
    if (head->provider)
        provider_begin(head->provider, head->now);

    // Running jobs went on while the head was down, but nothing was started.
    play_due_jobs(head, head->now - 1);
    head->next_pass = head->now;
    head_advance(head, head->now);
    return head_check_rules(head, error);
}

bool head_check_rules(const struct head *head, struct error *error)
{
    return scheduler_check_own_rules(head->lifecycle.scheduler, error);
}

void head_close(struct head *head)
{
    store_close(head->store);
    scaling_close(head);
    scheduler_destroy(head->lifecycle.scheduler);
    lifecycle_free(&head->lifecycle);
    arena_free(&head->arena);
    roster_free(&head->roster);
    intern_free(&head->unsaved_users);
    array_free(&head->proposals);
    array_free(&head->unsaved);
    array_free(&head->expiries);
}
