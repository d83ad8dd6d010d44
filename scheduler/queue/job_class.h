// Sorts shapes into kins: those that differ in nothing but their tasks' memory, and not so much in
// that as to change what the empty nodes could hold. Traces have thousands of such shapes.
#pragma once

#include "scheduler/nodes/node_avail.h"

// A zeroed one is empty.
struct kinship {
    struct intern likenesses;
    ARRAY(struct kin *) kins;
    ARRAY(int64_t) words; // scratch
};

// Sets `kin` on the shape. `empty_rooms` are by pool.
void kinship_enrol(struct kinship *kinship, struct shape *shape, const struct room *empty_rooms,
                   size_t pools, struct arena *arena);
void kinship_free(struct kinship *kinship);
