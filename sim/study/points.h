// The runs of a study's points, and the summary and the table that are made of them.
// A zeroed set has no points.
#pragma once

#include "base/metrics/goal.h"
#include "base/util/array.h"

struct point {
    json_t *heading;
    char **runs;     // figures as JSON, by replication; NULL where another shard has the run
    size_t baseline; // the point that it is compared with; itself for none
};

struct points {
    size_t replications;
    ARRAY(struct point) list;
};

// Takes over the heading. The point has no runs yet, and no baseline.
struct point *points_add(struct points *points, json_t *heading);
void points_free(struct points *points);

// The point's heading, the means of its runs, and whether it `meets` the goals; NULL without runs.
json_t *point_summary(const struct point *point, size_t replications, struct goals goals);

// The list of every point's summary. With `compares`, for which every run must be there, each has
// its differences from its baseline under `versus`.
json_t *points_summary(const struct points *points, struct goals goals, bool compares);

// A row for each run, and a column for each figure that any has.
void points_write_csv(const struct points *points, FILE *file);
