// How the site's real waits differed from simulated ones, at past moments of its history; and what
// that says of a job that waits now.
#pragma once

#include "sim/prediction/prediction.h"
#include "sim/prediction/situation.h"

// One job that waited at a past moment.
struct past_case {
    struct situation situation;
    float real_wait;  // from that moment on, as a logarithm
    bool is_censored; // it was cancelled or is still waiting, so its wait would have been longer
};

struct past_errors {
    ARRAY(struct past_case) cases;
    size_t moments;

    // Whether the cases have simulated waits. A large site has too little time for that. Its cases
    // are the recorded waits alone, and the jobs ahead stand in for the simulated wait.
    bool is_simulated;

    // By how much the real wait grows with the simulated one, as logarithms. It is 1 where the
    // simulation is right, and 0 where it says nothing.
    float slope;
};

// Takes cases from past moments until it has enough of them, or has done so much work. `site` is as
// for queue_state_add_run. The caller frees the result.
struct past_errors past_errors_collect(const struct past *past, const struct sim_config *site,
                                       int64_t site_moment, int64_t max_work);
void past_errors_free(struct past_errors *errors);

// Keeps no more than so many cases, for each costs time in every call of past_errors_correct.
void past_errors_keep(struct past_errors *errors, size_t max_cases);

// Corrects a job's simulated wait. That moves the median, but only ever widens the range. False if
// too few cases are like the job.
bool past_errors_correct(const struct past_errors *errors, struct situation situation,
                         struct likely_start *wait);
