// When a stream's jobs arrive.
#pragma once

#include "workloads/synthetic/distribution.h"
#include "workloads/synthetic/diurnal.h"

enum arrival_kind { ARRIVE_POISSON, ARRIVE_EVERY, ARRIVE_BURST, ARRIVE_AT_ONCE };

struct arrivals {
    enum arrival_kind kind;
    struct origin origin;
    struct distribution rate;       // poisson
    struct distribution every;      // between jobs, or between bursts
    struct distribution size, over; // burst
    bool has_size, repeats, has_rhythm;
    struct rhythm rhythm;
};

// `doc` may be NULL: every job then arrives at 0.
bool arrivals_read(struct arrivals *arrivals, const struct doc *doc, struct arena *arena,
                   struct error *error);

// About how many jobs arrive within `period`.
double arrivals_expected(const struct arrivals *arrivals, int64_t period);

// Hands out the times of one stream.
struct arrival_clock {
    const struct arrivals *arrivals;
    int64_t time_of_day;       // at time 0; midnight until it is set
    int64_t jobs_left, period; // either is NEVER where it sets no bound
    int64_t next;              // of the next job or burst, at an even rate
    int64_t covered;           // the end of the time that the arrivals so far stand for
    double mean_gap;
    double growth, burst_remainder;
    gsl_rng *generator;
    struct sampler every, size, over;
    ARRAY(int64_t) burst; // the rest of the current one, latest first
};

// With a `growth` of 2, twice the jobs arrive in the same time.
void arrival_clock_init(struct arrival_clock *clock, const struct arrivals *arrivals,
                        struct rng_streams *rngs, int64_t count, int64_t period, double growth);
void arrival_clock_free(struct arrival_clock *clock);

// NEVER when the count or the period has run out, or the only burst.
int64_t arrival_clock_next(struct arrival_clock *clock);
