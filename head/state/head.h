// The scheduler on the wall clock: the live counterpart of sim/engine/engine.h, with no HTTP in it.
//
// Clients' changes are proposed, and then committed together. They are synced to the disk first and
// applied only if that worked, so a failed commit has nothing to undo.
//
// The releases, starts, evictions and ends that follow are the head's progress. It is applied at
// once, and is written at once or with the next commit that works, so the store always holds one
// whole moment of the head. Progress is not synced, so whoever shows it to a client calls
// store_sync first.
#pragma once

#include "base/util/intern.h"
#include "base/util/numbers.h"
#include "head/state/roster.h"
#include "head/state/store.h"
#include "head/state/submission.h"
#include "scheduler/lifecycle/provider.h"
#include "workloads/model/slurm_config.h"

enum change_kind { CHANGE_SUBMIT, CHANGE_STOP, CHANGE_DELETE };

// What a client has asked for.
struct change {
    enum change_kind kind;
    struct live_job *job;

    // Only a submit has these.
    uint32_t shape;
    char *request; // its JSON, for the store
};

// A finished job that will be dropped once the retention time has passed.
struct expiry {
    int64_t ended;
    uint64_t sequence;
};

// The life cycle points back to it, so it must not move while it is open.
struct head {
    struct submit_context submit_context;
    struct cluster cluster; // the submit context's, on the head's clock; it owns nothing
    struct arena arena;     // for that, and for the policy on the head's clock
    int64_t speed;          // in millionths; it divides every duration
    int64_t pass_interval;  // for so long, a new job may wait although there is room

    int64_t now;
    int64_t next_pass;          // when the next pass is due; NEVER if none is
    struct lifecycle lifecycle; // the head owns its scheduler
    struct roster roster;       // owns the jobs
    uint64_t last_sequence;     // the highest that any job has had

    // For scaling.c. Both are NULL if no pool scales.
    struct provider *provider;
    struct instance_sampler *instance_sampler;

    ARRAY(struct change) proposals;
    size_t proposed_submits; // how many of the proposals are submits

    // For saving.c.
    struct store *store;         // NULL if the head keeps no state
    ARRAY(uint64_t) unsaved;     // the sequences of jobs that changed or were dropped
    struct intern unsaved_users; // those whose use changed, or who were forgotten
    bool is_use_unit_unsaved;    // the store's past use is of another policy, and must be replaced
    int64_t next_save;           // after a failed write, when to try again; else 0

    // For retention.c.
    int64_t retention;             // how long a finished job is kept; NEVER for ever
    ARRAY(struct expiry) expiries; // in order of time
    size_t first_expiry;           // those before it have passed
    size_t peak_jobs;              // the most jobs held since memory was handed back to the system

    size_t counts[JOB_STATES]; // of the jobs that clients can see

    // Totals since the head was opened.
    uint64_t submits;
    uint64_t starts;
    uint64_t ends;
    uint64_t evictions;
    uint64_t launches;
    uint64_t spot_losses;
    uint64_t commits;
    uint64_t failed_commits;
    double seconds_waited; // before those starts
};

// The head borrows the cluster, the Slurm config and the policy's lists.
struct head_config {
    struct submit_context submit_context;
    const struct policy *policy;
    uint64_t seed;
    const char *state_folder; // NULL to keep no state
    int64_t retention;        // how long a finished job is kept; NEVER for ever
    int64_t speed;            // in millionths; it divides the scenario's durations

    // When the scenario's time 0 is, unless the state has that already. See head_origin.
    int64_t origin;
};

// The scenario's time 0 is when a head first ran on the state, so that reservations keep their
// times through a restart. This is that time; or `now` if there is no state, or it cannot be read.
int64_t head_origin(const char *state_folder, int64_t now);

// Takes up whatever the state holds. The caller closes the head, even after a failure.
bool head_open(struct head *head, const struct head_config *config, int64_t now,
               struct error *error);
void head_close(struct head *head);

// Plays what was due before `now`, each at its own time, and saves it. There must be no proposals.
// What is due at `now` itself is left for later, so that it meets the submits of that instant.
void head_advance(struct head *head, int64_t now);

// Fails if a script of the policy has. The head then starts no more jobs, but its state is sound.
bool head_check_rules(const struct head *head, struct error *error);

// When head_advance or head_commit next has something to do; NEVER for no time.
int64_t head_next_event(const struct head *head);

// The job that clients know by this id, or NULL. The head owns it.
struct live_job *head_find(const struct head *head, const char *id);

// Proposes a job from submission_read, which passes to the head. Its id must be new.
void head_propose_submit(struct head *head, struct live_job *job,
                         const struct job_request *request);

// Proposes to stop an unfinished job, or to delete a finished one.
void head_propose(struct head *head, enum change_kind kind, struct live_job *job);

// Applies all the proposals, or with an error none of them. Either way it plays the present
// instant.
bool head_commit(struct head *head, struct error *error);
