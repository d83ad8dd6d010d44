// Chooses which running jobs to evict so that another job fits, and as little work as possible is
// lost. It only chooses: nothing changes on the nodes.
#pragma once

#include "scheduler/nodes/fit.h"

// A running job that may be evicted.
struct victim {
    uint32_t ticket;
    uint64_t sequence; // of its submit; among equals, the latest is evicted
    const struct allocation *allocation;
    wide_int work; // that would be lost
    bool is_chosen;
};

typedef ARRAY(struct victim) victim_list;

// Returns false if the shape would not fit even with all the candidates gone. Else it sets
// `is_chosen` on those to evict. It reorders the list, and may drop candidates that are not chosen.
// `overlay` is scratch.
bool victims_choose(victim_list *candidates, const struct shape *shape, struct fitter *fitter,
                    struct overlay *overlay);
