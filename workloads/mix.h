// A mix is the streams of a scenario. Building it makes one workload of them all, on one clock.
#pragma once

#include "workloads/file_cache.h"
#include "workloads/job_holds.h"
#include "workloads/model/slurm_config.h"

struct mix {
    const struct stream *streams;
    size_t count;
    int64_t start;                 // the date of time 0; NEVER to leave that to the dated traces
    const struct time_zone *zone;  // of the scenario's dates; or NULL
    const struct job_holds *holds; // the unexplained waits, if they are to be kept; or NULL
};

// Says which of all the workloads that a mix could give is to be built.
struct mix_options {
    uint64_t seed;
    uint32_t replication;
    double growth; // multiplies the `load` of every stream; 1 for the workload as it is
    struct submit_context submit_context;
    bool keeps_traces;      // in the file cache, even one that is set up for a single run
    bool is_timeless;       // only the requests matter, so jobs need no run time
    bool takes_header_date; // for time 0, if no stream has dates; it only labels the results
    struct run_observer run_observer;
};

// Whether different seeds or replications can give different workloads.
bool mix_is_random(const struct mix *mix);

// `workload` must be empty. The caller frees it, even after a failure.
bool mix_build(const struct mix *mix, struct mix_options draw, struct file_cache *file_cache,
               struct workload *workload, struct warnings *warnings, struct error *error);
