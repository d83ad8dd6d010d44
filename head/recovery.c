// Puts a store's jobs back: waiting ones in their order, and running ones on their very devices.
#include "head/head.h"

#include "head/allocation.h"

struct recovery {
    struct head *head;
    struct intern nodes;
};

static bool put_back_running(const struct recovery *recovery, struct live_job *job)
{
    struct arena arena = {0};
    struct start start;
    bool placed = job->started != NEVER &&
                  allocation_read(job->allocation, &recovery->nodes, &arena, &start) &&
                  scheduler_restore(recovery->head->scheduler,
                                    &(struct submission){job->shape, job->limit, job->submitted},
                                    job->started, &start);
    job->ticket = placed ? start.ticket : NO_INDEX;
    arena_free(&arena);
    return placed;
}

static bool put_back_unfinished(const struct recovery *recovery, struct live_job *job,
                                const char *request, struct error *error)
{
    struct head *head = recovery->head;
    if (!head_shape_of(head, request, &job->shape, error))
        return false;
    const char *rejection = scheduler_rejection(head->scheduler, job->shape);
    if (rejection)
        return fail(error,
                    "the %s job '%.200s' has no place here, as %s; keep the pools and quotas that "
                    "it was submitted under until it has ended",
                    LIVE_STATE_NAMES[job->state].own, job->id, rejection);
    if (job->state == LIVE_RUNNING && !put_back_running(recovery, job))
        return fail(error,
                    "the %s job '%.200s' has no place on this cluster; keep the pools that it was "
                    "submitted to, under the same names, and only add to them",
                    LIVE_STATE_NAMES[job->state].own, job->id);
    if (job->state == LIVE_PENDING)
        job->ticket = scheduler_submit(
            head->scheduler, &(struct submission){job->shape, job->limit, job->submitted});
    return true;
}

// A request that today's scenario cannot read is no reason to refuse a finished job's record.
static void recall_use(struct head *head, const struct live_job *job, const char *request)
{
    uint32_t shape = NO_INDEX;
    struct error ignored;
    if (head_shape_of(head, request, &shape, &ignored))
        scheduler_recall(head->scheduler, shape, job->started, job->ended);
}

static bool put_back(void *context, struct live_job *job, const char *request, struct error *error)
{
    const struct recovery *recovery = context;
    struct head *head = recovery->head;
    if (roster_find(&head->roster, job->id) || (job_is_finished(job) && job->ended == NEVER)) {
        error_write(error, false, "damaged at the job '%.200s'", job->id);
        live_job_destroy(job);
        return false;
    }
    roster_add(&head->roster, job);
    if (!job_is_finished(job) && !put_back_unfinished(recovery, job, request, error))
        return false;
    if (job_is_finished(job) && job->started != NEVER && head->venue.tells_users_apart)
        recall_use(head, job, request);
    head_track(head, job);
    head->last_sequence = job->sequence;
    // The machine's clock may have been set back since.
    head->now = most(head->now, job->ended != NEVER     ? job->ended
                                : job->started != NEVER ? job->started
                                                        : job->submitted);
    return true;
}

static int by_end(const void *left, const void *right)
{
    const struct expiry *a = left;
    const struct expiry *b = right;
    return a->ended != b->ended ? compare(a->ended, b->ended)
                                : compare((int64_t)a->sequence, (int64_t)b->sequence);
}

bool head_recover(struct head *head, struct error *error)
{
    struct recovery recovery = {.head = head};
    for (size_t node = 0; node < head->cluster->nodes.count; node++)
        intern_name(&recovery.nodes, head->cluster->nodes.items[node].name);
    int64_t deleted = 0;
    bool recovered = store_load(head->store, put_back, &recovery, error) &&
                     store_highest_deleted(head->store, &deleted, error);
    head->last_sequence = (uint64_t)most((int64_t)head->last_sequence, deleted);
    if (head->expiries.count > 0)
        qsort(head->expiries.items, head->expiries.count, sizeof(struct expiry), by_end);
    intern_free(&recovery.nodes);
    return recovered;
}
