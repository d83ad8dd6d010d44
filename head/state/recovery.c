#include "head/state/recovery.h"

#include "head/state/allocation.h"
#include "head/state/retention.h"
#include "head/state/saving.h"

struct recovery {
    struct head *head;
    struct scheduler *scheduler; // the head's
    struct intern nodes;         // the cluster's names, in order

    // Many jobs have the same request, which is read only once.
    struct intern requests; // their JSON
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

    const struct head *head = recovery->head;
    struct submit_config config = {.submit_context = head->submit_context, .speed = head->speed};
    struct job_request request;
    bool is_read = job_request_read(&request, json, &config, error);
    if (is_read) {
        *shape = scheduler_shape_for(recovery->scheduler, &request.request);
        intern_add_text(&recovery->requests, json);
        array_push(&recovery->shapes, *shape);
    }
    job_request_free(&request);
    return is_read;
}

static bool restore_running(const struct recovery *recovery, struct live_job *job, uint32_t shape)
{
    if (job->life.started == NEVER)
        return false;

    struct arena arena = {0};
    struct start start;
    bool is_restored = false;
    if (allocation_read(job->allocation, &recovery->nodes, &arena, &start))
        is_restored = lifecycle_restore(&recovery->head->lifecycle, &job->life, shape, start);
    arena_free(&arena);
    return is_restored;
}

static bool restore_unfinished(struct recovery *recovery, struct live_job *job, const char *request,
                               struct error *error)
{
    struct head *head = recovery->head;
    uint32_t shape = NO_INDEX;
    if (!read_shape(recovery, request, &shape, error))
        return false;

    const char *state = JOB_STATE_NAMES[job->life.state];
    const char *rejection = scheduler_rejection(recovery->scheduler, shape);
    if (rejection)
        return fail(error,
                    "the %s job '%.200s' has no place here, as %s; keep the pools and quotas that "
                    "it was submitted under until it has ended. If you have just upgraded, stop "
                    "the job under the earlier release first",
                    state, job->id, rejection);

    if (job->life.state == JOB_PENDING)
        lifecycle_queue(&head->lifecycle, &job->life, shape);
    else if (!restore_running(recovery, job, shape))
        return fail(error,
                    "the %s job '%.200s' has no place on this cluster; keep the pools that it was "
                    "submitted to, under the same names, and only add to them",
                    state, job->id);

    if (recovery->recounts_use)
        saving_mark_user_of(head, job);
    return true;
}

// Adds a finished job to its user's past use.
static void recount_use(struct recovery *recovery, const struct live_job *job, const char *request)
{
    struct head *head = recovery->head;
    if (job->life.started == NEVER || !head->submit_context.tells_users_apart)
        return;

    // A request that today's scenario cannot read is no reason to refuse a finished job's record.
    uint32_t shape = NO_INDEX;
    struct error ignored;
    if (!read_shape(recovery, request, &shape, &ignored))
        return;

    scheduler_charge_past_job(recovery->scheduler, shape, job->life.started, job->life.ended);
    saving_mark_user(head, scheduler_user_of(recovery->scheduler, shape));
}

static int64_t last_change(const struct lifecycle_job *life)
{
    if (life->ended != NEVER)
        return life->ended;
    if (life->started != NEVER)
        return life->started;
    return lifecycle_job_waiting_since(life);
}

static bool restore_job(void *context, struct live_job *job, const char *request,
                        struct error *error)
{
    struct recovery *recovery = context;
    struct head *head = recovery->head;
    bool lacks_end = live_job_is_finished(job) && job->life.ended == NEVER;
    if (lacks_end || roster_find(&head->roster, job->id)) {
        error_write(error, false, "damaged at the job '%.200s'", job->id);
        live_job_destroy(job);
        return false;
    }

    roster_add(&head->roster, job);
    head->counts[job->life.state]++;
    head->last_sequence = job->life.sequence;

    // The machine's clock may have been set back since the job was stored.
    head->now = max_i64(head->now, last_change(&job->life));

    if (!live_job_is_finished(job))
        return restore_unfinished(recovery, job, request, error);

    retention_add(head, job);
    if (recovery->recounts_use)
        recount_use(recovery, job, request);
    return true;
}

static void restore_user(void *context, const struct past_use *use)
{
    struct head *head = context;
    scheduler_set_past_use(head->lifecycle.scheduler, use->user, use->as_of, use->mean);
    head->now = max_i64(head->now, use->as_of);
}

static bool restore_all(struct recovery *recovery, struct error *error)
{
    struct head *head = recovery->head;
    bool has_use = false;
    if (!store_has_use_in(head->store, scheduler_use_unit(recovery->scheduler), &has_use, error))
        return false;
    recovery->recounts_use = !has_use;
    head->is_use_unit_unsaved = !has_use;

    // The scheduler needs the running jobs before their users' past use.
    if (!store_load(head->store, restore_job, recovery, error))
        return false;
    if (has_use && !store_load_users(head->store, restore_user, head, error))
        return false;
    retention_sort(head);

    // The sequence of a deleted job is never given again.
    int64_t deleted = 0;
    if (!store_highest_deleted(head->store, &deleted, error))
        return false;
    head->last_sequence = (uint64_t)max_i64((int64_t)head->last_sequence, deleted);
    return true;
}

bool recovery_load(struct head *head, struct error *error)
{
    struct recovery recovery = {.head = head, .scheduler = head->lifecycle.scheduler};
    for (size_t node = 0; node < head->cluster->nodes.count; node++)
        intern_add_text(&recovery.nodes, head->cluster->nodes.items[node].name);

    bool is_recovered = restore_all(&recovery, error);

    intern_free(&recovery.nodes);
    intern_free(&recovery.requests);
    array_free(&recovery.shapes);
    return is_recovered;
}
