// The points that a plan has looked at, each run once and remembered. After a failure nothing more
// is run, so a search need only check `failed` when it is over.
#pragma once

#include "sim/study/points.h"
#include "sim/study/study.h"

// Which replications: those that the search uses, or as many further ones that it has not seen.
enum draws { SEARCH_DRAWS, FRESH_DRAWS };

struct probe {
    size_t point;
    enum draws draws;
    double growth;
    size_t place; // in `points`
    json_t *summary;
};

struct probes {
    struct study *study;
    struct error *error;
    bool failed;
    struct points points;
    ARRAY(struct probe) list;
};

// The summary belongs to the probes; it is NULL if it could not be had.
json_t *probes_look(struct probes *probes, size_t point, enum draws draws, double growth);

// The same, but NULL unless it was looked at before.
json_t *probes_recall(const struct probes *probes, size_t point, enum draws draws, double growth);
void probes_free(struct probes *probes);
