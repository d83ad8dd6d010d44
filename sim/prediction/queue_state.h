// The jobs that ran and waited at one moment, ready to be simulated from there. It is made from a
// snapshot, or rebuilt from a moment of the history, and has the same form either way: that of
// workloads/snapshot/snapshot.h, with the moment as time 0.
#pragma once

#include "sim/engine/engine.h"
#include "sim/prediction/past.h"

struct present_job {
    struct job_traits traits;
    uint32_t user;   // below the state's `user_count`, also for one who is not in the history
    int64_t waited;  // in the queue, and so not while it was held
    int64_t elapsed; // since its start; 0 if it waits
    bool is_waiting;
    bool is_held;      // it waits for a dependency, a begin time or a release
    uint32_t past_job; // its index in the past; NO_INDEX for a job of a snapshot
};

// It points into itself, so it must not move.
struct queue_state {
    const struct past *past;
    int64_t moment; // on the history's clock
    ARRAY(struct present_job) jobs;
    size_t user_count;

    // It begins with the present jobs, in the same order. A simulation may add later arrivals.
    struct workload workload;
    struct sim_config config;
    struct cluster cluster; // a view of the site's, with the reservations and node events of then
    struct arena arena;
};

// `moment` is the snapshot's. The state borrows from the snapshot's run, and from `past`.
void queue_state_of_snapshot(struct queue_state *state, const struct past *past,
                             const struct sim_config *snapshot, int64_t moment);

// The state just after this job of the past was submitted, which is then its last job. It has only
// its `jobs`, and no workload yet.
void queue_state_of_past(struct queue_state *state, const struct past *past, size_t last_job);

// Makes a state of the past ready to be simulated. `site` gives the cluster and the policy, and its
// time 0 is `site_moment` on the history's clock. This reorders the running jobs.
void queue_state_add_run(struct queue_state *state, const struct sim_config *site,
                         int64_t site_moment);

void queue_state_free(struct queue_state *state);

// Adds a copy of a job of the past to the workload, as an arrival at that time.
void queue_state_add_arrival(struct queue_state *state, const struct past_job *job, int64_t submit,
                             int64_t runtime, int64_t cancel);
