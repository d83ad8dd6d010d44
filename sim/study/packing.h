// The packing experiment, which measures fragmentation. Jobs are offered to an empty cluster one by
// one, in random order. Each is placed if it fits and dropped if not; none waits, and none ends.
// docs/simulate/gpus.md gives the method.
#pragma once

#include <jansson.h>

#include "sim/scenario/scenario.h"

// The state after some offers, in fractions of the GPUs that can be booked.
struct packing_point {
    double offered;    // what the jobs so far have asked for
    double allocated;  // what they have been given
    double fragmented; // free, but of no use to the typical job
};

typedef ARRAY(struct packing_point) packing_curve;

struct packing {
    const struct scenario *scenario;
    struct file_cache *file_cache;
    double to; // the fraction of the GPUs that the offered jobs ask for in all; it may be over 1
};

// Does one replication. Returns its figures as a new object, or NULL with an error. `curve` gets
// points at even steps of the offered load. Both it and `warnings` may be NULL.
json_t *packing_run_replication(const struct packing *packing, uint32_t replication,
                                packing_curve *curve, struct warnings *warnings,
                                struct error *error);
