// What a study's clusters cost in a year, which is how it ranks them.
//
// A fixed cluster costs its price for every hour. One that scales costs the price of its pools at
// their `min` for every hour, and beyond that what the jobs made it rent. That rent is spread over
// the time in which the jobs arrived, and not over the length of the run. So a cluster is no
// cheaper for taking longer over the same jobs, nor for finishing them sooner.
#pragma once

#include "base/io/json.h"
#include "sim/engine/replication.h"

#define YEARLY_COST_FIGURE "cost_per_year"

// Adds `spending` to the figures of a run, if its cluster scales.
void spending_measure(json_t *figures, const struct replication *run);

// Whether the cluster of a run, or of a summary of runs, scales.
bool spending_varies(const json_t *figures);

// Jobs arrive in a burst if even the fastest cluster takes much longer over them than they take to
// arrive. Their rent is then spread over the longest of the runs. Zeroed, this has seen no run.
struct burst_test {
    bool has_rent; // some run's cluster scales
    bool some_run_keeps_up;
    double longest_run; // in seconds
};

void burst_test_add(struct burst_test *test, const json_t *figures);

// In seconds; 0 if the jobs are no burst.
double burst_test_period(const struct burst_test *test);

// Adds the yearly costs to the figures of a run, which must have been measured.
void spending_add_yearly_costs(json_t *figures, double burst_period);
