// The arrival process of a stream: how a scenario describes it, and a clock that draws its times.
#pragma once

#include "workloads/synthetic/distribution.h"
#include "workloads/synthetic/diurnal.h"

enum arrival_kind {
    ARRIVE_POISSON, // singly, with exponential gaps
    ARRIVE_EVERY,   // singly, with gaps that are drawn from `every`
    ARRIVE_BURST,   // in one burst, or in bursts that repeat
    ARRIVE_AT_ONCE, // all at time 0
};

// What the key `arrivals` says. A distribution that it does not give is the constant 0.
struct arrivals {
    enum arrival_kind kind;
    struct origin origin;
    bool repeats; // the arrivals go on until the stream's count or period ends them

    struct distribution rate;  // of a Poisson process; it is drawn once for each replication
    struct distribution every; // the gap between jobs, or between the starts of bursts
    struct distribution size;  // the jobs in a burst
    struct distribution over;  // the time over which a burst's jobs are spread at random
    bool has_size;             // without a size, one burst has all the stream's jobs

    bool has_daily_cycle;
    struct diurnal_cycle daily_cycle;
};

// `doc` may be NULL, and then every job arrives at time 0. The result's lists live in `arena`.
bool arrivals_read(struct arrivals *arrivals, const struct doc *doc, struct arena *arena,
                   struct error *error);

// About how many jobs arrive within `period`. It is infinite if the typical gap is 0.
double arrivals_expected(const struct arrivals *arrivals, int64_t period);

// Hands out the arrival times of one stream in one replication.
struct arrival_clock {
    const struct arrivals *arrivals;
    int64_t time_of_day; // at time 0; it is midnight unless the caller sets it
    int64_t period;      // no job or burst begins at this time or later; NEVER for no bound
    double growth;

    int64_t jobs_left; // NEVER for no bound
    int64_t next;      // the time of the next job or burst, before the daily cycle moves it
    int64_t covered;   // the end of the time that the arrivals so far stand for

    gsl_rng *generator; // for Poisson gaps, and for the times within a burst
    double mean_gap;    // of a Poisson process
    struct sampler every;
    struct sampler size;
    struct sampler over;

    ARRAY(int64_t) burst;   // the times that are left of the current burst, latest first
    double burst_remainder; // the fraction of a job that is carried over to the next burst
};

// `count` and `period` bound the arrivals, and either may be NEVER. With a `growth` of 2, twice the
// jobs arrive in the same time. The clock borrows `arrivals`, and generators that `rngs` owns.
void arrival_clock_init(struct arrival_clock *clock, const struct arrivals *arrivals,
                        struct rng_streams *rngs, int64_t count, int64_t period, double growth);
void arrival_clock_free(struct arrival_clock *clock);

// The time of the next job. It is NEVER once the count, the period or a single burst has run out.
// Times go back only where one burst overlaps the next.
int64_t arrival_clock_next(struct arrival_clock *clock);
