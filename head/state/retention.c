// Keeps the head's memory in step with the jobs that it stores: drops finished jobs when their time
// is up, and frees what was kept for jobs that are gone.
#include "head/state/head.h"

#include <malloc.h>

enum {
    // So that a long backlog of old jobs does not hold up a request.
    EXPIRIES_PER_TURN = 1000,

    // Fewer jobs than this leave too little behind to be worth the work.
    FEW_JOBS = 4096,
};

void head_forget(struct head *head, struct live_job *job)
{
    head->max_stored = (size_t)max_i64((int64_t)head->max_stored, (int64_t)head->roster.count);
    head->counts[job->state]--;
    roster_remove(&head->roster, job);
}

int64_t head_next_expiry(const struct head *head)
{
    if (head->first_expiry == head->expiries.count)
        return NEVER;
    return head->expiries.items[head->first_expiry].ended + head->retention;
}

static void drop_expired_jobs(struct head *head)
{
    for (int count = 0; count < EXPIRIES_PER_TURN && head_next_expiry(head) <= head->now; count++) {
        uint64_t sequence = head->expiries.items[head->first_expiry].sequence;
        head->first_expiry++;

        struct live_job *job = roster_get(&head->roster, sequence);
        if (job) {
            head_mark_job(head, job);
            head_forget(head, job);
        }
    }
}

// Removes the expiries that have passed, and those of jobs that clients deleted before their time.
static void prune_expiries(struct head *head)
{
    if (head->expiries.count <= 2 * head->roster.count + FEW_JOBS)
        return;

    size_t kept = 0;
    for (size_t index = head->first_expiry; index < head->expiries.count; index++)
        if (roster_get(&head->roster, head->expiries.items[index].sequence))
            head->expiries.items[kept++] = head->expiries.items[index];
    head->expiries.count = kept;
    head->first_expiry = 0;
}

static void forget_user(void *head, const char *user)
{
    head_mark_user(head, user);
}

// The C library keeps freed memory for later use, unless it is asked to hand it back.
static void hand_back_memory(struct head *head)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    head->max_stored = head->roster.count;
}

void head_tidy(struct head *head)
{
    drop_expired_jobs(head);
    prune_expiries(head);

    if (scheduler_needs_compacting(head->scheduler)) {
        head->scheduler = scheduler_compact(head->scheduler, head->now, forget_user, head);
        hand_back_memory(head);
    } else if (head->max_stored > 2 * head->roster.count + FEW_JOBS) {
        hand_back_memory(head);
    }
}
