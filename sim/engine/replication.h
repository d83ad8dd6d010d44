// One replication of a scenario, from drawing its jobs to their schedule.
#pragma once

#include "sim/engine/engine.h"
#include "sim/engine/load.h"
#include "sim/scenario/scenario.h"

// It points into itself, so it must not move.
struct trial {
    struct workload workload;
    struct setup setup;
    struct schedule schedule;
    struct schedule unshared; // of the same jobs without `sharing`; zeroed if the cluster has none
    struct load load;
};

// Draws the jobs; `growth` is as in struct draw.
// The caller frees the trial, even after a failure, and may then adjust `setup`.
bool trial_prepare(struct trial *trial, const struct scenario *scenario, uint32_t replication,
                   double growth, struct shelf *shelf, struct warnings *warnings,
                   struct error *error);
void trial_free(struct trial *trial);

// Finds the load and the rejections without simulating.
void trial_screen(struct trial *trial);
bool trial_run(struct trial *trial, struct error *error);
