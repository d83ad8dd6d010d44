// One replication of a scenario, from drawing its jobs to their schedule.
#pragma once

#include "sim/engine/engine.h"
#include "sim/engine/load.h"
#include "sim/scenario/scenario.h"

// It points into itself, so it must not move.
struct replication {
    struct workload workload;
    struct sim_config config;
    struct schedule schedule;
    struct schedule unshared; // of the same jobs without `sharing`; zeroed if the cluster has none
    struct load load;
};

// Draws the jobs; `growth` is as in struct mix_options. The caller may then adjust `config`, and
// frees the replication even after a failure. The scenario must outlive it.
bool replication_prepare(struct replication *run, const struct scenario *scenario,
                         uint32_t replication, double growth, struct file_cache *file_cache,
                         struct warnings *warnings, struct error *error);
void replication_free(struct replication *run);

// As replication_prepare, but a snapshot's recorded priorities are left unused.
bool replication_draw(struct replication *run, const struct scenario *scenario,
                      uint32_t replication, double growth, struct file_cache *file_cache,
                      struct warnings *warnings, struct error *error);

// Finds the load and the rejections without simulating.
void replication_find_load(struct replication *run);

// Simulates, in place of any earlier schedule, and finds the load.
bool replication_run(struct replication *run, struct error *error);
