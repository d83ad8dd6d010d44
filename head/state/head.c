// The life of a live job. It follows the same rules, in the same order within an instant, as a job
// in sim/engine/engine.c; tests/head/test_head_replay.c holds the two together.
#include "head/state/head.h"

#include "base/util/memory.h"
#include "head/state/allocation.h"

static int64_t time_left(const struct live_job *job)
{
    return job->runtime - job->saved;
}

void head_track(struct head *head, struct live_job *job)
{
    head->counts[job->state]++;
    if (job_is_finished(job)) {
        if (head->retention != NEVER)
            array_push(&head->expiries,
                       (struct expiry){.ended = job->ended, .sequence = job->sequence});
        return;
    }

    while (head->by_ticket.count <= job->ticket)
        array_push(&head->by_ticket, NULL);
    head->by_ticket.items[job->ticket] = job;

    int64_t end = job->cancel;
    if (job->state == LIVE_RUNNING)
        end = min_i64(end, job->started + min_i64(time_left(job), job->limit));
    if (end != NEVER)
        heap_set(&head->events, job->ticket, end, job->sequence);
}

static void move(struct head *head, struct live_job *job, enum live_state state)
{
    head->counts[job->state]--;
    job->state = state;
    head_track(head, job);
}

static void finish(struct head *head, struct live_job *job, enum live_state state, int64_t time)
{
    heap_remove(&head->events, job->ticket);
    scheduler_remove(head->scheduler, job->ticket, time);
    job->ended = time;
    head->ends++;
    move(head, job, state);
}

// A job that ends just as it is killed or cancelled has completed.
static enum live_state state_at_end(const struct live_job *job, int64_t end)
{
    if (job->state != LIVE_RUNNING)
        return LIVE_CANCELLED;
    if (end - job->started == time_left(job))
        return LIVE_COMPLETED;
    if (end - job->started == job->limit)
        return LIVE_TIMEOUT;
    return LIVE_CANCELLED;
}

static void end_due(struct head *head, int64_t time)
{
    while (heap_min_key(&head->events) <= time) {
        struct heap_entry event = *heap_top(&head->events);
        struct live_job *job = head->by_ticket.items[event.item];
        head_mark_job(head, job);
        head_mark_user_of(head, job);
        finish(head, job, state_at_end(job, event.key), event.key);
    }
}

static void evict(struct head *head, struct live_job *job, int64_t time)
{
    // Its next attempt goes on from its last checkpoint.
    if (job->checkpoint_period > 0) {
        int64_t checkpoints = (time - job->started) / job->checkpoint_period;
        job->saved += checkpoints * job->checkpoint_period;
    }

    heap_remove(&head->events, job->ticket);
    free(job->allocation);
    job->allocation = NULL;
    job->started = NEVER;
    job->evicted = time;
    head->evictions++;

    move(head, job, LIVE_PENDING);
    head_mark_job(head, job);
    head_mark_user_of(head, job);
}

static void start(struct head *head, const struct start *decision, int64_t time)
{
    struct live_job *job = head->by_ticket.items[decision->ticket];
    job->started = time;
    job->allocation = allocation_write(head->cluster, decision);
    head->starts++;
    head->seconds_waited += in_seconds(time - job_waiting_since(job));

    move(head, job, LIVE_RUNNING);
    head_mark_job(head, job);
    head_mark_user_of(head, job);
}

static void pass(struct head *head, int64_t time)
{
    head->wake = NEVER;
    if (!scheduler_has_waiting(head->scheduler))
        return;

    const struct decisions *decisions = scheduler_pass(head->scheduler, time, SIZE_MAX);
    for (size_t index = 0; index < decisions->evictions.count; index++)
        evict(head, head->by_ticket.items[decisions->evictions.items[index]], time);
    for (size_t index = 0; index < decisions->starts.count; index++)
        start(head, &decisions->starts.items[index], time);

    if (scheduler_has_waiting(head->scheduler))
        head->wake = decisions->wake;
}

static int64_t next_instant(const struct head *head)
{
    return min_i64(heap_min_key(&head->events), head->wake);
}

static void play_through(struct head *head, int64_t last)
{
    for (int64_t time = next_instant(head); time <= last; time = next_instant(head)) {
        end_due(head, time);
        pass(head, time);
    }
}

void head_advance(struct head *head, int64_t now)
{
    head->now = max_i64(head->now, now);
    play_through(head, head->now - 1);
    head_tidy(head);
    head_save_progress(head);
}

int64_t head_next_event(const struct head *head)
{
    int64_t next = min_i64(next_instant(head), head_next_expiry(head));
    if (head_has_unsaved(head))
        next = min_i64(next, head->next_save);
    return next;
}

struct live_job *head_find(const struct head *head, const char *id)
{
    struct live_job *job = roster_find(&head->roster, id);
    return job && !job->is_arriving ? job : NULL;
}

void head_propose_submit(struct head *head, struct live_job *job, const struct job_request *request)
{
    job->sequence = ++head->last_sequence;
    job->submitted = head->now;
    job->started = job->evicted = job->ended = NEVER;
    if (job->cancel != NEVER)
        job->cancel += head->now;

    uint32_t shape = scheduler_shape_for(head->scheduler, &request->request);
    const char *rejection = scheduler_rejection(head->scheduler, shape);
    job->state = LIVE_PENDING;
    if (rejection) {
        job->state = LIVE_REJECTED;
        job->reason = memory_text(rejection);
    } else if (job->cancel <= head->now) {
        job->state = LIVE_CANCELLED;
    }
    if (job_is_finished(job))
        job->ended = head->now;

    job->is_arriving = true;
    head->proposed_submits++;
    roster_add(&head->roster, job);
    struct change change = {
        .kind = CHANGE_SUBMIT, .job = job, .shape = shape, .request = memory_text(request->json)};
    array_push(&head->proposals, change);
}

void head_propose(struct head *head, enum change_kind kind, struct live_job *job)
{
    // The use of a job that is stopped must reach the disk together with its end.
    if (kind == CHANGE_STOP)
        head_mark_user_of(head, job);

    job->is_leaving = kind == CHANGE_DELETE;
    array_push(&head->proposals, (struct change){.kind = kind, .job = job});
}

static void carry_out(struct head *head, const struct change *change)
{
    struct live_job *job = change->job;
    if (change->kind == CHANGE_DELETE) {
        head_forget(head, job);
        return;
    }

    if (change->kind == CHANGE_SUBMIT) {
        if (job->state == LIVE_PENDING) {
            struct submission submission = {
                .shape = change->shape, .limit = job->limit, .time = job->submitted};
            job->ticket = scheduler_submit(head->scheduler, &submission);
        } else {
            // Slurm's fair share ranks all known users, even one who has never had a job queued.
            head_mark_user(head, scheduler_user_of(head->scheduler, change->shape));
        }
        job->is_arriving = false;
        head->submits++;
        head_track(head, job);
    } else if (!job_is_finished(job)) { // two clients may have asked at once
        finish(head, job, LIVE_CANCELLED, head->now);
    }

    // Only a submit or a stop calls for a pass. One after a delete could start a job that `run`
    // would not, since fair share reorders the queue as time goes by.
    head->wake = head->now;
}

static void withdraw(struct head *head, const struct change *change)
{
    if (change->kind == CHANGE_SUBMIT)
        roster_remove(&head->roster, change->job);
    else
        change->job->is_leaving = false;
}

bool head_commit(struct head *head, struct error *error)
{
    bool is_saved = head_save_proposals(head, error);

    // Within an instant, jobs end before others arrive, and then there is one pass.
    if (heap_min_key(&head->events) <= head->now) {
        end_due(head, head->now);
        head->wake = head->now;
    }
    for (size_t index = 0; index < head->proposals.count; index++) {
        struct change *change = &head->proposals.items[index];
        if (is_saved)
            carry_out(head, change);
        else
            withdraw(head, change);
        free(change->request);
    }
    head->proposals.count = 0;
    head->proposed_submits = 0;

    play_through(head, head->now);
    head_save_progress(head);
    return is_saved;
}

bool head_open(struct head *head, const struct head_setup *setup, int64_t now, struct error *error)
{
    struct policy policy = policy_scale_time(setup->policy, setup->speed);
    *head = (struct head){.submit_context = setup->submit_context,
                          .cluster = setup->submit_context.cluster,
                          .scheduler =
                              scheduler_create(setup->submit_context.cluster, &policy, setup->seed),
                          .speed = setup->speed,
                          .retention = setup->retention,
                          .now = now};
    head->pass_interval = policy_max_pass_delay(&policy);
    if (setup->state_folder) {
        head->store = store_open(setup->state_folder, error);
        if (!head->store || !head_recover(head, error) || !store_commit(head->store, error))
            return false;
    }

    // Running jobs went on while the head was down, but nothing was started.
    end_due(head, head->now - 1);
    head->wake = head->now;
    head_advance(head, head->now);
    return true;
}

void head_close(struct head *head)
{
    store_close(head->store);
    scheduler_destroy(head->scheduler);
    roster_free(&head->roster);
    intern_free(&head->unsaved_users);
    heap_free(&head->events);
    array_free(&head->by_ticket);
    array_free(&head->proposals);
    array_free(&head->unsaved);
    array_free(&head->expiries);
}
