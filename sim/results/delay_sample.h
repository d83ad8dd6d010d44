// Measures the delays of a run's jobs, for all of them and for the groups of any grouping.
#pragma once

#include "sim/results/delays.h"
#include "sim/results/job_groups.h"

enum measure { WAIT, TURNAROUND, SLOWDOWN, MEASURES };

// Stands for a set of jobs. Two sets count as the same if both members are.
struct job_set {
    uint64_t count;
    uint64_t hash; // the sum of the hashes of their numbers
};

struct delays {
    struct stats of[MEASURES];
};

// The jobs whose delays are measured.
struct delay_sample {
    const struct replication *run;
    size_t first;   // the first job after the warm-up
    double *values; // scratch space for one value of each job

    struct job_set all;
    struct job_set *by_request;
    struct delays overall;

    struct intern measured_sets;          // of struct job_set
    ARRAY(struct delays) measured_delays; // by those sets
};

// It covers the measured jobs from number `first` on. Returns their figures by size, since the same
// passes over the jobs give both those and `overall`.
json_t *delay_sample_open(struct delay_sample *sample, const struct replication *run, size_t first);
void delay_sample_close(struct delay_sample *sample);

// Returns a new object with the figures of each group under its name.
json_t *delay_sample_by(struct delay_sample *sample, enum group_by by);

// Adds the statistics of each measure under its name.
void delays_put(json_t *object, const struct delays *delays);
