// Makes one workload of several streams.
#pragma once

#include "workloads/shelf.h"

struct mix {
    const struct stream *streams;
    size_t count;
};

// Which of all the workloads that a mix could give.
struct draw {
    uint64_t seed;
    uint32_t replication;
};

// `workload` must be empty. The caller frees it, even after a failure.
bool mix_build(const struct mix *mix, struct draw draw, struct shelf *shelf,
               struct workload *workload, struct warnings *warnings, struct error *error);
