// Sorts shapes into kins: those that differ in nothing but their tasks' memory, and not so much in
// that as to change what the empty nodes could hold. Traces have thousands of such shapes.
#pragma once

#include "scheduler/nodes/node_avail.h"

// A zeroed one is empty.
struct job_classes {
    struct intern likenesses;
    ARRAY(struct job_class *) kins;
    ARRAY(int64_t) words; // scratch
};

// Sets `kin` on the shape. `empty_rooms` are by pool.
void job_classes_enrol(struct job_classes *job_classes, struct shape *shape,
                       const struct node_avail *empty_rooms, size_t pools, struct arena *arena);
void job_classes_free(struct job_classes *job_classes);
