// The scheduler on the wall clock: the live counterpart of sim/engine/engine.h, with no HTTP in it.
//
// Clients' changes are proposed, then committed together: synced to the disk first, and applied
// only if that worked. What follows from them, starts and ends, is applied and written at once, or
// with the next commit that works, so the store always holds one whole moment of the head. Whoever
// shows such progress to a client calls store_sync first.
#pragma once

#include "base/util/heap.h"
#include "base/util/intern.h"
#include "base/util/numbers.h"
#include "head/state/roster.h"
#include "head/state/store.h"
#include "head/state/submission.h"
#include "scheduler/scheduler.h"
#include "workloads/model/slurm_config.h"

enum change_kind { CHANGE_SUBMIT, CHANGE_STOP, CHANGE_DELETE };

struct change {
    enum change_kind kind;
    struct live_job *job;

    // Of a submit.
    uint32_t shape;
    char *request; // its JSON
};

struct expiry {
    int64_t ended;
    uint64_t sequence;
};

struct head {
    struct submit_context submit_context;
    const struct cluster *cluster; // the venue's
    struct scheduler *scheduler;
    struct store *store;
    int64_t speed;
    int64_t retention;     // NEVER keeps finished jobs
    int64_t pass_interval; // for so long, a new job may wait although there is room
    int64_t now;
    int64_t wake; // of the scheduler

    struct roster roster;
    uint64_t last_sequence;
    ARRAY(struct live_job *) by_ticket;
    struct heap events; // of tickets: when each ends or is cancelled

    ARRAY(struct change) proposals;
    size_t proposed_submits;

    ARRAY(uint64_t) unsaved;     // sequences of jobs that changed or went
    struct intern unsaved_users; // whose use changed, or who were forgotten
    bool is_use_unit_unsaved;    // the store's past use is of another policy, and must be replaced
    int64_t next_save;           // after a failure

    ARRAY(struct expiry) expiries; // in order, from `first_expiry` on
    size_t first_expiry;
    size_t max_stored; // jobs, since memory was last handed back to the system

    size_t counts[LIVE_STATES];
    uint64_t submits, starts, ends, evictions, commits, failed_commits;
    double seconds_waited;
};

struct head_setup {
    struct submit_context submit_context;
    const struct policy *policy;
    uint64_t seed;
    const char *state_folder; // or NULL
    int64_t retention;
    int64_t speed; // a factor, for the policy's durations
};

// Takes up whatever the state holds. The caller closes the head, even after a failure.
bool head_open(struct head *head, const struct head_setup *setup, int64_t now, struct error *error);
void head_close(struct head *head);

// Plays what was due before `now`, each at its own time, and saves it. There must be no proposals.
// What is due at `now` itself is left to head_commit, so that it meets the submits of that instant.
void head_advance(struct head *head, int64_t now);

// When head_advance or head_commit next has something to do; NEVER for no time.
int64_t head_next_event(const struct head *head);

// A job that clients can see, or NULL.
struct live_job *head_find(const struct head *head, const char *id);

// The job is from submission_read, and passes to the head; its id must be new.
void head_propose_submit(struct head *head, struct live_job *job,
                         const struct job_request *request);
void head_propose(struct head *head, enum change_kind kind, struct live_job *job);

// Carries out all the proposals, or with an error none; and plays the present instant.
bool head_commit(struct head *head, struct error *error);

// What follows is for the head's own files.

// In head.c: counts the job in its present state, and notes when it next needs attention.
void head_track(struct head *head, struct live_job *job);

// In saving.c: the first three note what the store lacks. The last two write that; one together
// with the proposals, and the other when there are none.
void head_mark_job(struct head *head, struct live_job *job);
void head_mark_user(struct head *head, const char *user);
void head_mark_user_of(struct head *head, const struct live_job *job); // an unfinished one
bool head_has_unsaved(const struct head *head);
bool head_save_proposals(struct head *head, struct error *error);
void head_save_progress(struct head *head);

// In retention.c.
void head_forget(struct head *head, struct live_job *job); // a finished one
int64_t head_next_expiry(const struct head *head);
void head_tidy(struct head *head); // drops expired jobs, and frees what no stored job needs

// In recovery.c.
bool head_recover(struct head *head, struct error *error);
