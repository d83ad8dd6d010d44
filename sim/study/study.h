// A scenario with keys to vary, and the means to run it at any of their combinations ("points").
// Points are numbered with the last axis changing fastest.
#pragma once

#include "base/metrics/goal.h"
#include "sim/engine/progress.h"
#include "sim/scenario/scenario.h"
#include "sim/scenario/settings.h"
#include "sim/study/axis.h"
#include "sim/study/journal.h"

enum { MAX_AXES = 8 };

struct study {
    // Set by the caller.
    const char *name;
    const struct doc *root;
    const struct override *overrides; // those that are in `root`
    size_t override_count;
    struct file_cache *file_cache; // it must record
    size_t threads;
    struct progress *progress; // or NULL
    struct journal journal;

    struct axis axes[MAX_AXES];
    size_t axis_count, point_count;
    size_t along;          // the ordered axis with the most values, or else the first
    struct scenario first; // at point 0
    size_t first_jobs;
    struct goals goals;
    struct arena arena;
};

struct texts {
    const char *const *items;
    size_t count;
};

// Reads the options, and the inputs of the first point. The caller frees, even after a failure.
bool study_open(struct study *study, struct texts varies, struct texts goals,
                struct warnings *warnings, struct error *error);
void study_free(struct study *study);

// How far apart the numbers of points are that differ by one step on this axis.
size_t study_stride(const struct study *study, size_t axis);

static inline size_t study_index(const struct study *study, size_t point, size_t axis)
{
    return point / study_stride(study, axis) % study->axes[axis].count;
}

// How the summary of a study starts.
json_t *study_heading(const struct study *study, const char *command);

// Checks the point's scenario. Returns how its summary starts, or NULL with an error.
// `digest` may be NULL.
json_t *study_point_heading(const struct study *study, size_t point, uint64_t *digest,
                            struct error *error);

// For an axis that counts nodes: the GPUs that so many nodes have at this point. NAN if that cannot
// be told.
double study_gpus_of_nodes(const struct study *study, size_t point, size_t axis);

// One run to be done.
struct errand {
    size_t point;
    uint32_t replication;
    double growth;
    char **figures; // gets them as JSON, which takes a fifth of the memory of a tree
};

bool study_perform(struct study *study, const struct errand *errands, size_t count,
                   struct error *error);
