// The scheduler on the wall clock: the live counterpart of sim/engine.h, with no HTTP in it.
//
// Clients' changes are proposed, then committed together: written to the store first, and applied
// only if that worked. What follows from them, starts and ends, is applied at once and saved with
// the next commit that works, so the store always holds one whole moment of the head.
#pragma once

#include "base/heap.h"
#include "base/intern.h"
#include "base/numbers.h"
#include "head/roster.h"
#include "head/store.h"
#include "scheduler/scheduler.h"
#include "workloads/site.h"

enum change_kind { CHANGE_SUBMIT, CHANGE_STOP, CHANGE_DELETE };

struct change {
    enum change_kind kind;
    struct live_job *job;
};

struct expiry {
    int64_t ended;
    uint64_t sequence;
};

struct head {
    struct venue venue;
    const struct cluster *cluster; // the venue's
    struct scheduler *scheduler;
    struct store *store;
    int64_t retention; // NEVER keeps finished jobs
    int64_t now;
    int64_t wake; // of the scheduler

    struct roster roster;
    uint64_t last_sequence;
    struct intern requests; // their JSON, numbered as the scheduler's shapes are
    size_t request_bytes;   // they outlast their jobs
    ARRAY(struct live_job *) by_ticket;
    struct heap events; // of tickets: when each ends or is cancelled

    ARRAY(struct change) proposals;
    size_t proposed_submits;
    ARRAY(uint64_t) unsaved;       // sequences of jobs that changed or went
    ARRAY(struct expiry) expiries; // in order, from `first_expiry` on
    size_t first_expiry;
    int64_t next_save; // after a failure

    size_t counts[LIVE_STATES];
    uint64_t submits, starts, ends, evictions, commits, failed_commits;
    double seconds_waited;
};

struct head_setup {
    struct venue venue;
    const struct policy *policy;
    uint64_t seed;
    const char *state_folder; // or NULL
    int64_t retention;
    int64_t speed; // a factor, for the policy's durations
};

// Takes up whatever the state holds. The caller closes the head, even after a failure.
bool head_open(struct head *head, const struct head_setup *setup, int64_t now, struct error *error);
void head_close(struct head *head);

// Plays what was due by `now`, each at its own time. There must be no proposals.
void head_advance(struct head *head, int64_t now);

// When head_advance next has something to do; NEVER for no time.
int64_t head_next_event(const struct head *head);

// A job that clients can see, or NULL.
struct live_job *head_find(const struct head *head, const char *id);

// The job is from submission_read, and passes to the head; its id must be new.
void head_propose_submit(struct head *head, struct live_job *job, const char *request);
void head_propose(struct head *head, enum change_kind kind, struct live_job *job);

// Carries out all the proposals, or with an error none.
bool head_commit(struct head *head, struct error *error);

// For head/recovery.c.
bool head_recover(struct head *head, struct error *error);
bool head_shape_of(struct head *head, const char *request, uint32_t *shape, struct error *error);
void head_track(struct head *head, struct live_job *job);
