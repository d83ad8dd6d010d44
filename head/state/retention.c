#include "head/state/retention.h"

#include <malloc.h>

#include "base/util/sort.h"
#include "head/state/saving.h"

enum {
    // So that a long backlog of old jobs does not hold up a request.
    MAX_EXPIRIES_PER_TURN = 1000,

    // Fewer jobs than this leave too little behind to be worth the work of freeing it.
    FEW_JOBS = 4096,
};

void retention_add(struct head *head, const struct live_job *job)
{
    if (head->retention == NEVER)
        return;

    struct expiry expiry = {.ended = job->life.ended, .sequence = job->life.sequence};
    array_push(&head->expiries, expiry);
}

static int by_end(const void *left, const void *right)
{
    const struct expiry *a = left;
    const struct expiry *b = right;
    if (a->ended != b->ended)
        return compare_i64(a->ended, b->ended);
    return compare_i64((int64_t)a->sequence, (int64_t)b->sequence);
}

void retention_sort(struct head *head)
{
    array_sort(&head->expiries, by_end);
}

void retention_drop(struct head *head, struct live_job *job)
{
    if (head->roster.count > head->peak_jobs)
        head->peak_jobs = head->roster.count;

    head->counts[job->life.state]--;
    roster_remove(&head->roster, job);
}

int64_t retention_next_expiry(const struct head *head)
{
    if (head->first_expiry == head->expiries.count)
        return NEVER;
    return head->expiries.items[head->first_expiry].ended + head->retention;
}

static void drop_expired_jobs(struct head *head)
{
    for (int count = 0; count < MAX_EXPIRIES_PER_TURN; count++) {
        if (retention_next_expiry(head) > head->now)
            return;

        uint64_t sequence = head->expiries.items[head->first_expiry].sequence;
        head->first_expiry++;

        // A client may have deleted the job already.
        struct live_job *job = roster_get(&head->roster, sequence);
        if (job) {
            saving_mark_job(head, job);
            retention_drop(head, job);
        }
    }
}

// Whether room for so many jobs is far more than the head needs.
static bool is_oversized(const struct head *head, size_t jobs)
{
    return jobs > 2 * head->roster.count + FEW_JOBS;
}

// Removes the expiries that have passed, and those of jobs that clients deleted before their time.
static void prune_expiries(struct head *head)
{
    size_t kept = 0;
    for (size_t index = head->first_expiry; index < head->expiries.count; index++) {
        struct expiry expiry = head->expiries.items[index];
        if (roster_get(&head->roster, expiry.sequence)) {
            head->expiries.items[kept] = expiry;
            kept++;
        }
    }
    head->expiries.count = kept;
    head->first_expiry = 0;
}

static void forget_user(void *head, const char *user)
{
    saving_mark_user(head, user);
}

// The C library keeps freed memory for later use, unless it is asked to hand it back.
static void hand_back_memory(struct head *head)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    head->peak_jobs = head->roster.count;
}

void retention_collect(struct head *head)
{
    drop_expired_jobs(head);
    if (is_oversized(head, head->expiries.count))
        prune_expiries(head);

    if (scheduler_needs_compacting(head->lifecycle.scheduler)) {
        lifecycle_compact(&head->lifecycle, head->now, forget_user, head);
        if (head->provider)
            provider_follow_compaction(head->provider);
        hand_back_memory(head);
    } else if (is_oversized(head, head->peak_jobs)) {
        hand_back_memory(head);
    }
}
