#include "head/state/recovery.h"

#include "head/state/allocation.h"
#include "head/state/dependencies.h"
#include "head/state/retention.h"
#include "head/state/saving.h"
#include "head/state/scaling.h"
#include "scheduler/node_names.h"
#include "workloads/model/value.h"

// What is kept of a stored request while the jobs are loaded.
struct known_request {
    uint32_t shape;
    const char *user;
    bool no_requeue;
    struct request_source source; // only the members that a job's terms are made from
    struct resource *speeds;      // those of the source, which this owns
};

// An unfinished job that has been loaded, and that the scheduler has yet to be given.
struct loaded_job {
    struct live_job *job;
    uint32_t shape;
    int64_t place_time;
};

struct recovery {
    struct head *head;
    struct scheduler *scheduler; // the head's
    struct intern nodes;         // the cluster's names, in order

    // Many jobs have the same request, which is read only once.
    struct intern requests;            // their JSON
    ARRAY(struct known_request) known; // by request
    struct arena texts;                // of those

    ARRAY(struct loaded_job) unfinished;

    // The stored past use is of no value under this policy, or there is none. It is then worked out
    // from the stored jobs.
    bool recounts_use;
};

static const char *keep_text(struct recovery *recovery, const char *text)
{
    if (!text)
        return NULL;
    return arena_text(&recovery->texts, text);
}

static void add_known(struct recovery *recovery, const struct job_request *request)
{
    struct known_request known = {
        .shape = scheduler_shape_for(recovery->scheduler, &request->request),
        .user = keep_text(recovery, request->user),
        .no_requeue = request_ext(&request->request)->queue.no_requeue != 0,
        .source = *request_source(&request->request),
    };
    known.source.after = keep_text(recovery, known.source.after);
    known.source.job_name = keep_text(recovery, known.source.job_name);
    known.speeds = resources_copy(known.source.speeds);
    known.source.speeds = known.speeds;
    array_push(&recovery->known, known);
}

// The result is valid until the next call. NULL with an error.
static const struct known_request *read_request(struct recovery *recovery, const char *json,
                                                struct error *error)
{
    uint32_t number = intern_find(&recovery->requests, json, strlen(json));
    if (number != NO_INDEX)
        return &recovery->known.items[number];

    const struct head *head = recovery->head;
    struct submit_config config = {.submit_context = head->submit_context, .speed = head->speed};
    struct job_request request;
    bool is_read = job_request_read(&request, json, &config, error);
    if (is_read) {
        intern_add_text(&recovery->requests, json);
        add_known(recovery, &request);
    }
    job_request_free(&request);
    return is_read ? &array_last(&recovery->known) : NULL;
}

static bool restore_running(const struct recovery *recovery, struct live_job *job, uint32_t shape)
{
    if (job->life.started == NEVER || job->life.eligible == NEVER)
        return false;

    struct arena arena = {0};
    struct start start;
    bool is_restored = false;
    if (allocation_read(job->allocation, &recovery->nodes, &arena, &start)) {
        scaling_adopt_nodes(recovery->head, &start);
        is_restored =
            lifecycle_restore_running(&recovery->head->lifecycle, &job->life, shape, start);
    }
    arena_free(&arena);
    return is_restored;
}

static bool load_unfinished(struct recovery *recovery, struct live_job *job,
                            struct stored_texts texts, struct error *error)
{
    struct head *head = recovery->head;
    const struct known_request *known = read_request(recovery, texts.request, error);
    if (!known)
        return false;

    const char *rejection = scheduler_rejection(recovery->scheduler, known->shape);
    if (rejection)
        return fail(error,
                    "the %s job '%.200s' has no place here, as %s; keep the pools and quotas that "
                    "it was submitted under until it has ended. If you have just upgraded, stop "
                    "the job under the earlier release first",
                    JOB_STATE_NAMES[job->life.state], job->id, rejection);

    bool has_been_queued = job->life.eligible != NEVER || job->life.requeued != NEVER;
    dependencies_set_terms(job, &known->source, known->user, head->speed, has_been_queued);
    job->life.terms.no_requeue = known->no_requeue;
    dependencies_read_verdicts(job, texts.verdicts);
    dependencies_resolve(job, &head->roster);
    lifecycle_link(&head->lifecycle, &job->life);

    struct loaded_job loaded = {.job = job,
                                .shape = known->shape,
                                .place_time = lifecycle_place_time(&head->lifecycle, &job->life)};
    array_push(&recovery->unfinished, loaded);
    return true;
}

static int by_place(const void *left, const void *right)
{
    const struct loaded_job *a = left;
    const struct loaded_job *b = right;
    if (a->place_time != b->place_time)
        return compare_i64(a->place_time, b->place_time);
    return compare_i64((int64_t)a->job->life.sequence, (int64_t)b->job->life.sequence);
}

// Gives the jobs to the scheduler in the order in which they had their places before.
static bool restore_unfinished(struct recovery *recovery, struct error *error)
{
    struct head *head = recovery->head;
    struct loaded_job *loaded = recovery->unfinished.items;
    if (recovery->unfinished.count > 0)
        qsort(loaded, recovery->unfinished.count, sizeof *loaded, by_place);

    for (size_t index = 0; index < recovery->unfinished.count; index++) {
        struct live_job *job = loaded[index].job;
        if (job->life.state == JOB_PENDING)
            lifecycle_restore_pending(&head->lifecycle, &job->life, loaded[index].shape, head->now);
        else if (!restore_running(recovery, job, loaded[index].shape))
            return fail(error,
                        "the running job '%.200s' has no place on this cluster; keep the pools "
                        "that it was submitted to, under the same names, and only add to them",
                        job->id);

        if (recovery->recounts_use)
            saving_mark_user_of(head, job);
    }
    return true;
}

// Adds a finished job to its user's past use.
static void recount_use(struct recovery *recovery, const struct live_job *job, const char *request)
{
    struct head *head = recovery->head;
    if (job->life.started == NEVER || !head->submit_context.tells_users_apart)
        return;

    // A request that today's scenario cannot read is no reason to refuse a finished job's record.
    struct error ignored;
    const struct known_request *known = read_request(recovery, request, &ignored);
    if (!known)
        return;

    scheduler_charge_past_job(recovery->scheduler, known->shape, job->life.started,
                              job->life.ended);
    saving_mark_user(head, scheduler_user_of(recovery->scheduler, known->shape));
}

static int64_t last_change(const struct lifecycle_job *life)
{
    if (life->ended != NEVER)
        return life->ended;
    if (life->started != NEVER)
        return life->started;
    if (!lifecycle_job_is_held(life))
        return lifecycle_job_waiting_since(life);
    if (life->requeued != NEVER)
        return life->requeued;
    return life->submitted;
}

static bool load_job(void *context, struct live_job *job, struct stored_texts texts,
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

    dependencies_restore_progress(job);
    if (!live_job_is_finished(job))
        return load_unfinished(recovery, job, texts, error);

    retention_add(head, job);
    if (recovery->recounts_use)
        recount_use(recovery, job, texts.request);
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
    struct origin origin = {.source = store_path(head->store)};
    if (!store_load(head->store, load_job, recovery, error))
        return false;
    if (!restore_unfinished(recovery, error))
        return failed_at(error, origin);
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
    node_names_index(&recovery.nodes, &head->cluster);

    bool is_recovered = restore_all(&recovery, error);

    // After a failure, some jobs may be linked to others although the life cycle does not have
    // them.
    for (size_t index = 0; !is_recovered && index < recovery.unfinished.count; index++)
        lifecycle_unlink(&head->lifecycle, &recovery.unfinished.items[index].job->life);

    intern_free(&recovery.nodes);
    intern_free(&recovery.requests);
    for (size_t index = 0; index < recovery.known.count; index++)
        free(recovery.known.items[index].speeds);
    array_free(&recovery.known);
    arena_free(&recovery.texts);
    array_free(&recovery.unfinished);
    return is_recovered;
}
