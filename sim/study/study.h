// A study is a scenario with keys to vary. Each key is an axis, and each combination of their
// values is a point. This module reads the scenario of any point and simulates it; a sweep, a plan
// or a comparison decides which points to run.
//
// Points are numbered like the digits of a number, with the last axis changing fastest.
#pragma once

#include "base/metrics/goal.h"
#include "sim/engine/progress.h"
#include "sim/scenario/override.h"
#include "sim/scenario/scenario.h"
#include "sim/study/axis.h"
#include "sim/study/restrictions.h"
#include "sim/study/resume_journal.h"
#include "sim/study/trust.h"

enum { MAX_AXES = 8 };

// What a study's runs do with the waits that a replay of the site cannot explain; see trust.h.
enum unexplained_waits {
    UNEXPLAINED_GONE,
    UNEXPLAINED_KEPT,
    UNEXPLAINED_BOTH, // each run is done twice, and has the second's figures under TRUST_KEPT
};

struct study {
    // The caller sets these.
    const char *name;                 // of the scenario, for messages
    const struct doc *root;           // the scenario, before any key is varied
    const struct doc *loaded_root;    // the same before the overrides
    const struct override *overrides; // those that have been applied to `root`
    size_t override_count;
    struct file_cache *file_cache; // it must keep parsed traces, as every run reads them
    size_t threads;
    struct progress *progress; // or NULL
    struct resume_journal journal;
    enum unexplained_waits unexplained; // other than GONE only if `trust` has a range

    // study_open sets these.
    struct axis axes[MAX_AXES];
    size_t axis_count;
    size_t point_count;
    size_t main_axis;       // the ordered axis with the most values, or else the first axis
    struct scenario first;  // the scenario of point 0
    size_t first_job_count; // in the first replication of point 0
    struct goals goals;
    struct trust trust;
    struct submit_context as_is; // of point 0, in a study of options; else zeroed
    struct arena arena;
};

// The values of an option that may be given several times.
struct texts {
    const char *const *items;
    size_t count;
};

// Reads the texts of --vary and --goal, and the inputs of the first point. The caller frees the
// study, even after a failure.
bool study_open(struct study *study, struct texts varies, struct texts goals,
                struct warnings *warnings, struct error *error);

// As study_open, for a study whose points are the scenario as it is, and then each of its options.
// It reads the inputs of every point.
bool study_open_options(struct study *study, struct texts goals, struct warnings *warnings,
                        struct error *error);
void study_free(struct study *study);

// Reads a point's scenario, which borrows from `arena`, and must be freed even after a failure.
bool study_read_point(const struct study *study, size_t point, struct scenario *scenario,
                      struct arena *arena, struct error *error);

// Keys that are set after those of a point, to try a cluster that is none of the study's own.
struct point_changes {
    const struct override *items;
    size_t count;
};

// As study_read_point. `changes` may be NULL.
bool study_read_changed_point(const struct study *study, size_t point,
                              const struct point_changes *changes, struct scenario *scenario,
                              struct arena *arena, struct error *error);

// Whether the point has a pool that scales and has a price.
bool study_rents_at(const struct study *study, size_t point);

// How far apart the numbers of two points are that differ by one step on this axis.
size_t study_stride(const struct study *study, size_t axis);

// Which of the axis's values the point has.
size_t study_value_index(const struct study *study, size_t point, size_t axis);

// A new object with the members that start the summary of the study.
json_t *study_heading(const struct study *study, const char *command);

// Checks the point's scenario. Returns a new object with the members that start its summary, or
// NULL with an error. Unless `digest` is NULL, it gets the scenario's digest.
json_t *study_point_heading(const struct study *study, size_t point, uint64_t *digest,
                            struct error *error);

// For an axis that counts nodes: the GPUs that those nodes have at this point. NAN if that cannot
// be worked out.
double study_gpus_of_nodes(const struct study *study, size_t point, size_t axis);

// The restrictions that the point has in its first replication.
restriction_set study_restrictions_at(const struct study *study, size_t point);

// Supposes that every job runs on one pool at so many per cent of the speed that the scenario
// gives.
struct speed_error {
    const char *pool; // NULL for no error
    size_t point;     // one at which the pool has the hardware that is meant
    int64_t percent;
};

// One replication of one point, to be simulated.
struct study_run {
    size_t point;
    uint32_t replication;
    double growth; // as in struct mix_options: 1 for the workload as it is
    restriction_set lifted;
    struct speed_error speed_error;
    const struct point_changes *changes; // or NULL

    // Gets the figures, which the caller frees. As JSON text they take a fifth of the memory of a
    // tree.
    char **figures;
};

// Does the runs on the study's threads, but takes from the journal those that it has.
bool study_simulate(struct study *study, const struct study_run *runs, size_t count,
                    struct error *error);
