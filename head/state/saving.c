#include "head/state/saving.h"

void saving_mark_job(struct head *head, struct live_job *job)
{
    if (!head->store || job->is_unsaved)
        return;

    job->is_unsaved = true;
    array_push(&head->unsaved, job->life.sequence);
}

void saving_mark_user(struct head *head, const char *user)
{
    if (head->store && user)
        intern_add_text(&head->unsaved_users, user);
}

void saving_mark_user_of(struct head *head, const struct live_job *job)
{
    uint32_t shape = lifecycle_shape_of(&head->lifecycle, &job->life);
    saving_mark_user(head, scheduler_user_of(head->lifecycle.scheduler, shape));
}

bool saving_is_behind(const struct head *head)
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
        store_reset_users(head->store, scheduler_use_unit(head->lifecycle.scheduler));

    for (size_t index = 0; index < intern_count(&head->unsaved_users); index++) {
        struct past_use use = {.user = intern_at(&head->unsaved_users, index), .as_of = head->now};
        bool is_known =
            scheduler_past_use(head->lifecycle.scheduler, use.user, use.as_of, &use.mean);
        if (is_known)
            store_put_user(head->store, &use);
        else
            store_remove_user(head->store, use.user);
    }
}

// Writes the job as it will be once its stop has been applied.
static void write_stopped(const struct head *head, const struct live_job *job)
{
    // It may have ended by itself since its stop was proposed.
    if (live_job_is_finished(job))
        return;

    struct live_job stopped = *job;
    stopped.life.state = JOB_CANCELLED;
    stopped.life.ended = head->now;
    store_update(head->store, &stopped);
}

static void write_proposal(const struct head *head, const struct change *change)
{
    switch (change->kind) {
    case CHANGE_SUBMIT:
        store_insert(head->store, change->job, change->request);
        break;
    case CHANGE_STOP:
        write_stopped(head, change->job);
        break;
    case CHANGE_DELETE:
        store_remove(head->store, change->job->life.sequence);
        break;
    }
}

static void clear_marks(struct head *head)
{
    while (head->unsaved.count > 0) {
        uint64_t sequence = array_pop(&head->unsaved);
        struct live_job *job = roster_get(&head->roster, sequence);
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

bool saving_write_proposals(struct head *head, struct error *error)
{
    if (!head->store || head->proposals.count == 0)
        return true;
    return save(head, DURABILITY_SYNCED, error);
}

// A sync here too would make each client wait for two: its submit's, and that of the job's start.
void saving_write_progress(struct head *head)
{
    if (!head->store || !saving_is_behind(head) || head->now < head->next_save)
        return;

    // After a failure the marks stay, so a later write makes up for it.
    struct error ignored;
    save(head, DURABILITY_WRITTEN, &ignored);
}
