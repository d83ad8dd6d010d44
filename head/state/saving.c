// Notes which jobs and users the store is behind on, and writes them in one transaction.
#include "head/state/head.h"

void head_mark_job(struct head *head, struct live_job *job)
{
    if (!head->store || job->is_unsaved)
        return;

    job->is_unsaved = true;
    array_push(&head->unsaved, job->sequence);
}

void head_mark_user(struct head *head, const char *user)
{
    if (head->store && user)
        intern_name(&head->unsaved_users, user);
}

void head_mark_user_of(struct head *head, const struct live_job *job)
{
    uint32_t shape = scheduler_shape_of(head->scheduler, job->ticket);
    head_mark_user(head, scheduler_user_of(head->scheduler, shape));
}

bool head_has_unsaved(const struct head *head)
{
    return head->unsaved.count > 0 || intern_count(&head->unsaved_users) > 0 ||
           head->is_use_unit_unsaved;
}

static void write_jobs(const struct head *head)
{
    for (size_t index = 0; index < head->unsaved.count; index++) {
        uint64_t sequence = head->unsaved.items[index];
        const struct live_job *job = roster_get(&head->roster, sequence);
        if (job)
            store_update(head->store, job);
        else
            store_remove(head->store, sequence);
    }
}

// A user's row needs writing only when their running jobs change: from the row and those jobs,
// their past use at any later time can be worked out.
static void write_users(const struct head *head)
{
    if (head->is_use_unit_unsaved)
        store_reset_users(head->store, scheduler_use_unit(head->scheduler));

    for (size_t index = 0; index < intern_count(&head->unsaved_users); index++) {
        struct past_use use = {.user = intern_at(&head->unsaved_users, index), .as_of = head->now};
        bool is_known = scheduler_past_use(head->scheduler, use.user, use.as_of, &use.mean);
        if (is_known)
            store_put_user(head->store, &use);
        else
            store_remove_user(head->store, use.user);
    }
}

static void write_proposal(const struct head *head, const struct change *change)
{
    if (change->kind == CHANGE_SUBMIT) {
        store_insert(head->store, change->job, change->request);
    } else if (change->kind == CHANGE_STOP) {
        struct live_job stopped = *change->job;
        stopped.state = LIVE_CANCELLED;
        stopped.ended = head->now;
        store_update(head->store, &stopped);
    } else {
        store_remove(head->store, change->job->sequence);
    }
}

static void clear_marks(struct head *head)
{
    while (head->unsaved.count > 0) {
        struct live_job *job = roster_get(&head->roster, array_pop(&head->unsaved));
        if (job)
            job->is_unsaved = false;
    }
    intern_free(&head->unsaved_users);
    head->is_use_unit_unsaved = false;
}

static bool save(struct head *head, enum durability durability, struct error *error)
{
    store_begin(head->store, durability);
    write_jobs(head);
    write_users(head);
    for (size_t index = 0; index < head->proposals.count; index++)
        write_proposal(head, &head->proposals.items[index]);

    if (!store_commit(head->store, error)) {
        head->failed_commits++;
        head->next_save = head->now + SECOND;
        return false;
    }

    head->commits++;
    head->next_save = 0;
    clear_marks(head);
    return true;
}

bool head_save_proposals(struct head *head, struct error *error)
{
    if (!head->store || head->proposals.count == 0)
        return true;
    return save(head, DURABILITY_SYNCED, error);
}

// A sync here too would make each client wait for two: its submit's, and that of the job's start.
void head_save_progress(struct head *head)
{
    struct error kept_for_later;
    if (head->store && head_has_unsaved(head) && head->now >= head->next_save)
        save(head, DURABILITY_WRITTEN, &kept_for_later);
}
