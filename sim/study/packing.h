// The packing experiment: jobs are offered one by one, and none waits or ends.
// docs/fragmentation.md gives the method.
#pragma once

#include <jansson.h>

#include "sim/engine/progress.h"
#include "sim/scenario/scenario.h"

// As shares of the GPUs that can be booked.
struct packing_point {
    double offered, allocated, fragmented;
};

typedef ARRAY(struct packing_point) packing_curve;

struct packing {
    const struct scenario *scenario;
    struct file_cache *file_cache;
    double to; // the share that the jobs offered ask for
};

// The figures of one replication; NULL with an error. `curve` and `warnings` may be NULL.
json_t *packing_perform(const struct packing *packing, uint32_t replication, packing_curve *curve,
                        struct warnings *warnings, struct error *error);
