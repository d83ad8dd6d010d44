// Holds the figures of every run of a study, by point and replication, and makes the summary and
// the CSV table from them.
#pragma once

#include "base/metrics/goal.h"
#include "base/util/array.h"

// One combination of the values that a study varies.
struct point {
    json_t *heading; // how the point's summary starts, with its values under `set`

    // The figures of each replication as JSON text, which takes far less memory than a tree. An
    // entry is NULL where another shard has the run.
    char **runs;

    size_t baseline; // the number of the point that it is compared with; its own number for none
};

// A zeroed set has no points. Set `replications` before adding any.
struct points {
    size_t replications;
    ARRAY(struct point) list;

    // Set by points_settle_costs; see spending.h.
    bool has_rent;
    double burst_period;
};

// Adds a point without runs and without a baseline, and takes over its heading. The pointer is
// valid until the next point is added.
struct point *points_add(struct points *points, json_t *heading);

// Adds a copy of a point of another set, which has as many replications and all its runs.
void points_add_copy(struct points *points, const struct points *other, size_t index);

// Frees the headings and the runs too.
void points_free(struct points *points);

// Decides from the runs so far over what time rent is spread. Call it before figures are read. Once
// it has seen a cluster that scales it changes nothing, so that earlier costs stay comparable.
void points_settle_costs(struct points *points);

// A new tree with the figures of a run, from its text, and with its yearly costs.
json_t *points_read_run(const struct points *points, const char *text);

// A new summary with the point's heading, the means of its runs, and whether it `meets` the goals.
// NULL if the point has no runs.
json_t *point_summary(const struct points *points, size_t index, struct goals goals);

// A new list with the summary of each point that has runs. With `compares`, each point also has its
// differences from its baseline under `versus`; for that, every run must be there.
json_t *points_summary(const struct points *points, struct goals goals, bool compares);

// A new object with how far a point lies from another in the goals' figures and in the usual ones:
// for each the `mean` difference, its `ci95`, and whether that is `within_noise`. Both points must
// have all their runs.
json_t *points_differences(const struct points *points, size_t index, size_t other,
                           struct goals goals);

struct weighted_point {
    size_t index;
    double weight; // negative on the side that is subtracted
};

// The same for one figure, between two weighted sums of points. It is a new object.
json_t *points_weighted_difference(const struct points *points, const char *figure,
                                   const struct weighted_point *terms, size_t count);

// Writes sweep.csv: a row for each run, and a column for each figure that any run has.
void points_write_csv(const struct points *points, FILE *file);
