// Finds when a new job would start, as it was asked for and in other ways.
//
// Each way is simulated in a copy of the process, which branches off the run of the queue and stops
// once the job has started. A job that is far back in a long queue changes nothing (see
// scheduler/query_depth.h), so its copy is made only when it has come near the front. All ways thus
// share most of one run.
#pragma once

#include "base/io/process_copy.h"
#include "sim/when/limit_search.h"

enum trial_state {
    TRIAL_WAITS,
    TRIAL_IS_DUE,
    TRIAL_RUNS,
    TRIAL_RUNS_IN_BATCH,
    TRIAL_IS_DONE,
};

// What a copy of the process hands back.
struct way_answer {
    int64_t start;
    struct error why_never;       // if the way that was asked about has no start
    struct shorter_limits limits; // for a search of limits, which has no `start`
};

struct way_trial {
    const struct way *way;
    bool searches_limits;
    enum trial_state state;
    struct process_copy copy;
    struct way_answer answer;
};

struct request_trials {
    struct new_job *job;
    size_t processes;
    struct arena arena;
    way_array ways;
    size_t untried_ways;         // beyond the most that are simulated
    name_array for_other_groups; // partitions that are not tried
    struct job_wait first_wait;

    ARRAY(struct way_trial) trials; // the first is of the way that was asked about
    int64_t deadline;               // by when another way must start to be of interest

    // The first trial sets the deadline, so those that are due with it must wait for it. They do so
    // as a batch, in one more copy, and the run of the queue goes on meanwhile.
    bool batch_runs;
    struct process_copy batch;

    size_t instants_since_check;
    int64_t next_check;

    bool has_failed;
    struct error *error;
};

// Call it once the instant of the snapshot has been played. The caller must finish the trials.
void request_trials_begin(struct request_trials *trials, struct new_job *job,
                          const struct when_question *question, struct error *error);

// Call it after each further instant.
void request_trials_follow(struct request_trials *trials);

// Call it when the run is over. It waits for the copies.
bool request_trials_finish(struct request_trials *trials);

// A new object: the `request` of the summary.
json_t *request_trials_describe(struct request_trials *trials);

void request_trials_free(struct request_trials *trials);
