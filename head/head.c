#include "head/head.h"

#include "base/memory.h"
#include "head/allocation.h"
#include "head/submission.h"

// So that a long backlog of old jobs does not hold up a request.
enum { EXPIRIES_PER_TURN = 1000 };

static void mark_unsaved(struct head *head, struct live_job *job)
{
    if (!job->is_unsaved)
        array_push(&head->unsaved, job->sequence);
    job->is_unsaved = true;
}

// Counts the job in its present state, and notes when it next needs attention.
void head_track(struct head *head, struct live_job *job)
{
    head->counts[job->state]++;
    if (job_is_finished(job)) {
        if (head->retention != NEVER)
            array_push(&head->expiries, (struct expiry){job->ended, job->sequence});
        return;
    }
    while (head->by_ticket.count <= job->ticket)
        array_push(&head->by_ticket, NULL);
    head->by_ticket.items[job->ticket] = job;
    int64_t end =
        job->state == LIVE_RUNNING ? job->started + least(job->runtime, job->limit) : NEVER;
    if (least(end, job->cancel) != NEVER)
        heap_set(&head->events, job->ticket, least(end, job->cancel), job->sequence);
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

static void end_due(struct head *head, int64_t time)
{
    while (heap_least_key(&head->events) <= time) {
        struct heap_entry event = *heap_top(&head->events);
        struct live_job *job = head->by_ticket.items[event.item];
        bool ran_out = job->state == LIVE_RUNNING &&
                       event.key - job->started == least(job->runtime, job->limit);
        finish(head, job,
               !ran_out                    ? LIVE_CANCELLED
               : job->runtime > job->limit ? LIVE_TIMEOUT
                                           : LIVE_COMPLETED,
               event.key);
        mark_unsaved(head, job);
    }
}

static void play_instant(struct head *head, int64_t time)
{
    end_due(head, time);
    const struct decisions *decisions = scheduler_pass(head->scheduler, time, SIZE_MAX);
    head->wake = decisions->wake;
    for (size_t index = 0; index < decisions->evictions.count; index++) {
        struct live_job *job = head->by_ticket.items[decisions->evictions.items[index]];
        heap_remove(&head->events, job->ticket);
        free(job->allocation);
        job->allocation = NULL;
        job->started = NEVER;
        head->evictions++;
        move(head, job, LIVE_PENDING);
        mark_unsaved(head, job);
    }
    for (size_t index = 0; index < decisions->starts.count; index++) {
        const struct start *start = &decisions->starts.items[index];
        struct live_job *job = head->by_ticket.items[start->ticket];
        job->started = time;
        job->allocation = allocation_write(head->cluster, start);
        head->starts++;
        head->seconds_waited += in_seconds(time - job->submitted);
        move(head, job, LIVE_RUNNING);
        mark_unsaved(head, job);
    }
}

static void forget(struct head *head, struct live_job *job)
{
    head->counts[job->state]--;
    roster_remove(&head->roster, job);
}

static int64_t next_expiry(const struct head *head)
{
    return head->first_expiry < head->expiries.count
               ? head->expiries.items[head->first_expiry].ended + head->retention
               : NEVER;
}

static void expire(struct head *head)
{
    for (int count = 0; count < EXPIRIES_PER_TURN && next_expiry(head) <= head->now; count++) {
        struct live_job *job =
            roster_get(&head->roster, head->expiries.items[head->first_expiry++].sequence);
        if (job) {
            mark_unsaved(head, job);
            forget(head, job);
        }
    }
    if (head->first_expiry > head->expiries.count / 2) {
        head->expiries.count -= head->first_expiry;
        memmove(head->expiries.items, head->expiries.items + head->first_expiry,
                head->expiries.count * sizeof(struct expiry));
        head->first_expiry = 0;
    }
}

static void write_proposal(const struct head *head, struct change change)
{
    struct live_job job = *change.job;
    if (change.kind == CHANGE_SUBMIT) {
        store_insert(head->store, &job, intern_at(&head->requests, job.shape));
    } else if (change.kind == CHANGE_STOP) {
        job.state = LIVE_CANCELLED;
        job.ended = head->now;
        store_update(head->store, &job);
    } else {
        store_remove(head->store, job.sequence);
    }
}

static bool save(struct head *head, struct error *error)
{
    if (head->unsaved.count + head->proposals.count == 0)
        return true;
    for (size_t index = 0; head->store && index < head->unsaved.count; index++) {
        const struct live_job *job = roster_get(&head->roster, head->unsaved.items[index]);
        if (job)
            store_update(head->store, job);
        else
            store_remove(head->store, head->unsaved.items[index]);
    }
    for (size_t index = 0; index < head->proposals.count; index++)
        write_proposal(head, head->proposals.items[index]);
    bool saved = store_commit(head->store, error);
    head->commits += saved && head->store;
    head->failed_commits += !saved;
    head->next_save = saved ? 0 : head->now + SECOND;
    while (saved && head->unsaved.count > 0) {
        struct live_job *job = roster_get(&head->roster, array_pop(&head->unsaved));
        if (job)
            job->is_unsaved = false;
    }
    return saved;
}

static int64_t next_instant(const struct head *head)
{
    return least(heap_least_key(&head->events), head->wake);
}

void head_advance(struct head *head, int64_t now)
{
    head->now = most(head->now, now);
    while (next_instant(head) <= head->now)
        play_instant(head, next_instant(head));
    expire(head);
    struct error kept_for_later;
    if (head->now >= head->next_save)
        save(head, &kept_for_later);
}

int64_t head_next_event(const struct head *head)
{
    return least(least(next_instant(head), next_expiry(head)),
                 head->unsaved.count > 0 ? head->next_save : NEVER);
}

struct live_job *head_find(const struct head *head, const char *id)
{
    struct live_job *job = roster_find(&head->roster, id);
    return job && !job->is_arriving ? job : NULL;
}

bool head_shape_of(struct head *head, const char *request, uint32_t *shape, struct error *error)
{
    if ((*shape = intern_find(&head->requests, request, strlen(request))) != NO_INDEX)
        return true;
    struct intern parts = {0};
    struct maker maker = {head->venue, .parts = &parts};
    struct request parsed;
    bool read = submission_request(request, &maker, &parsed, error);
    if (read) {
        *shape = intern_name(&head->requests, request);
        head->request_bytes += strlen(request);
        INVARIANT(scheduler_add_shape(head->scheduler, &parsed) == *shape);
    }
    maker_free(&maker);
    intern_free(&parts);
    return read;
}

void head_propose_submit(struct head *head, struct live_job *job, const char *request)
{
    struct error none; // submission_read has read the same fields
    INVARIANT(head_shape_of(head, request, &job->shape, &none));
    const char *rejection = scheduler_rejection(head->scheduler, job->shape);
    job->sequence = ++head->last_sequence;
    job->submitted = head->now;
    job->started = NEVER;
    job->ended = rejection ? head->now : NEVER;
    job->cancel += job->cancel == NEVER ? 0 : head->now;
    job->state = rejection ? LIVE_REJECTED : LIVE_PENDING;
    job->reason = rejection ? memory_text(rejection) : NULL;
    job->is_arriving = true;
    head->proposed_submits++;
    roster_add(&head->roster, job);
    head_propose(head, CHANGE_SUBMIT, job);
}

void head_propose(struct head *head, enum change_kind kind, struct live_job *job)
{
    job->is_leaving = kind == CHANGE_DELETE;
    array_push(&head->proposals, (struct change){kind, job});
}

static void carry_out(struct head *head, struct change change)
{
    struct live_job *job = change.job;
    if (change.kind == CHANGE_DELETE) {
        forget(head, job);
    } else if (change.kind == CHANGE_SUBMIT) {
        if (job->state == LIVE_PENDING)
            job->ticket = scheduler_submit(
                head->scheduler, &(struct submission){job->shape, job->limit, job->submitted});
        job->is_arriving = false;
        head->submits++;
        head_track(head, job);
    } else if (!job_is_finished(job)) { // two clients may have asked at once
        finish(head, job, LIVE_CANCELLED, head->now);
    }
}

bool head_commit(struct head *head, struct error *error)
{
    if (head->proposals.count == 0)
        return true;
    bool saved = save(head, error);
    for (size_t index = 0; index < head->proposals.count; index++) {
        struct change change = head->proposals.items[index];
        if (saved)
            carry_out(head, change);
        else if (change.kind == CHANGE_SUBMIT)
            roster_remove(&head->roster, change.job);
        else
            change.job->is_leaving = false;
    }
    head->proposals.count = head->proposed_submits = 0;
    play_instant(head, head->now);
    head_advance(head, head->now);
    return saved;
}

static struct policy hastened_policy(struct policy policy, int64_t speed)
{
    struct slurm_tuning *slurm = &policy.slurm;
    int64_t *const durations[] = {&policy.ageing,    &policy.half_life,  &policy.min_runtime,
                                  &slurm->delay,     &slurm->interval,   &slurm->backfill_interval,
                                  &slurm->window,    &slurm->resolution, &slurm->max_age,
                                  &slurm->half_life, &slurm->calc_period};
    for (size_t index = 0; index < LENGTH(durations); index++)
        *durations[index] = *durations[index] ? most(hastened(*durations[index], speed), 1) : 0;
    return policy;
}

bool head_open(struct head *head, const struct head_setup *setup, int64_t now, struct error *error)
{
    struct policy policy = hastened_policy(*setup->policy, setup->speed);
    *head = (struct head){.venue = setup->venue,
                          .cluster = setup->venue.cluster,
                          .scheduler = scheduler_create(setup->venue.cluster, &policy, setup->seed),
                          .retention = setup->retention,
                          .now = now};
    if (setup->state_folder &&
        !((head->store = store_open(setup->state_folder, error)) && head_recover(head, error)))
        return false;
    // Running jobs went on while the head was down, but nothing was started.
    play_instant(head, head->now);
    head_advance(head, head->now);
    return true;
}

void head_close(struct head *head)
{
    store_close(head->store);
    scheduler_destroy(head->scheduler);
    roster_free(&head->roster);
    intern_free(&head->requests);
    heap_free(&head->events);
    array_free(&head->by_ticket);
    array_free(&head->proposals);
    array_free(&head->unsaved);
    array_free(&head->expiries);
}
