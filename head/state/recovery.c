// Puts a store's contents back: waiting jobs in their order, running ones on their very devices,
// and each user's past use.
#include "head/state/head.h"

#include "head/state/allocation.h"

struct recovery {
    struct head *head;
    struct intern nodes;

    // Many jobs have the same request, which is read only once.
    struct intern requests;
    ARRAY(uint32_t) shapes; // by request

    // The stored past use is of no value under this policy, or there is none. It is then worked out
    // from the stored jobs.
    bool recounts_use;
};

static bool read_shape(struct recovery *recovery, const char *json, uint32_t *shape,
                       struct error *error)
{
    uint32_t known = intern_find(&recovery->requests, json, strlen(json));
    if (known != NO_INDEX) {
        *shape = recovery->shapes.items[known];
        return true;
    }

    struct head *head = recovery->head;
    struct pace pace = {.submit_context = head->submit_context, .speed = head->speed};
    struct job_request request;
    bool is_read = job_request_read(&request, json, pace, error);
    if (is_read) {
        *shape = scheduler_shape_for(head->scheduler, &request.request);
        intern_name(&recovery->requests, json);
        array_push(&recovery->shapes, *shape);
    }
    job_request_free(&request);
    return is_read;
}

static bool put_back_running(const struct recovery *recovery, struct live_job *job,
                             const struct submission *submission)
{
    struct arena arena = {0};
    struct start start;
    bool placed = job->started != NEVER &&
                  allocation_read(job->allocation, &recovery->nodes, &arena, &start) &&
                  scheduler_restore(recovery->head->scheduler, submission, job->started, &start);
    job->ticket = placed ? start.ticket : NO_INDEX;
    arena_free(&arena);
    return placed;
}

static bool put_back_unfinished(struct recovery *recovery, struct live_job *job,
                                const char *request, struct error *error)
{
    struct head *head = recovery->head;
    struct submission submission = {.limit = job->limit, .time = job->submitted};
    if (!read_shape(recovery, request, &submission.shape, error))
        return false;

    const char *rejection = scheduler_rejection(head->scheduler, submission.shape);
    if (rejection)
        return fail(error,
                    "the %s job '%.200s' has no place here, as %s; keep the pools and quotas that "
                    "it was submitted under until it has ended. If you have just upgraded, stop "
                    "the job under the earlier release first",
                    LIVE_STATE_NAMES[job->state].own, job->id, rejection);

    if (job->state == LIVE_PENDING)
        job->ticket = scheduler_submit(head->scheduler, &submission);
    else if (!put_back_running(recovery, job, &submission))
        return fail(error,
                    "the %s job '%.200s' has no place on this cluster; keep the pools that it was "
                    "submitted to, under the same names, and only add to them",
                    LIVE_STATE_NAMES[job->state].own, job->id);

    if (recovery->recounts_use)
        head_mark_user_of(head, job);
    return true;
}

// A request that today's scenario cannot read is no reason to refuse a finished job's record.
static void recount_use(struct recovery *recovery, const struct live_job *job, const char *request)
{
    struct head *head = recovery->head;
    uint32_t shape = NO_INDEX;
    struct error ignored;
    if (job->started == NEVER || !head->submit_context.tells_users_apart)
        return;
    if (!read_shape(recovery, request, &shape, &ignored))
        return;

    scheduler_charge_past_job(head->scheduler, shape, job->started, job->ended);
    head_mark_user(head, scheduler_user_of(head->scheduler, shape));
}

static int64_t last_change(const struct live_job *job)
{
    if (job->ended != NEVER)
        return job->ended;
    if (job->started != NEVER)
        return job->started;
    return job_waiting_since(job);
}

static bool put_back_job(void *context, struct live_job *job, const char *request,
                         struct error *error)
{
    struct recovery *recovery = context;
    struct head *head = recovery->head;
    if (roster_find(&head->roster, job->id) || (job_is_finished(job) && job->ended == NEVER)) {
        error_write(error, false, "damaged at the job '%.200s'", job->id);
        live_job_destroy(job);
        return false;
    }

    roster_add(&head->roster, job);
    if (!job_is_finished(job) && !put_back_unfinished(recovery, job, request, error))
        return false;
    if (job_is_finished(job) && recovery->recounts_use)
        recount_use(recovery, job, request);
    head_track(head, job);
    head->last_sequence = job->sequence;

    // The machine's clock may have been set back since.
    head->now = max_i64(head->now, last_change(job));
    return true;
}

static void put_back_user(void *context, const struct past_use *use)
{
    struct head *head = context;
    scheduler_set_past_use(head->scheduler, use->user, use->as_of, use->mean);
    head->now = max_i64(head->now, use->as_of);
}

static int by_end(const void *left, const void *right)
{
    const struct expiry *a = left;
    const struct expiry *b = right;
    return a->ended != b->ended ? compare_i64(a->ended, b->ended)
                                : compare_i64((int64_t)a->sequence, (int64_t)b->sequence);
}

static bool put_back_all(struct recovery *recovery, struct error *error)
{
    struct head *head = recovery->head;
    bool has_use = false;
    if (!store_has_use_in(head->store, scheduler_use_unit(head->scheduler), &has_use, error))
        return false;
    recovery->recounts_use = !has_use;
    head->is_use_unit_unsaved = !has_use;

    if (!store_load(head->store, put_back_job, recovery, error))
        return false;
    if (has_use && !store_load_users(head->store, put_back_user, head, error))
        return false;
    if (head->expiries.count > 0)
        qsort(head->expiries.items, head->expiries.count, sizeof(struct expiry), by_end);

    int64_t deleted = 0;
    if (!store_highest_deleted(head->store, &deleted, error))
        return false;
    head->last_sequence = (uint64_t)max_i64((int64_t)head->last_sequence, deleted);
    return true;
}

bool head_recover(struct head *head, struct error *error)
{
    struct recovery recovery = {.head = head};
    for (size_t node = 0; node < head->cluster->nodes.count; node++)
        intern_name(&recovery.nodes, head->cluster->nodes.items[node].name);

    bool is_recovered = put_back_all(&recovery, error);
    intern_free(&recovery.nodes);
    intern_free(&recovery.requests);
    array_free(&recovery.shapes);
    return is_recovered;
}
