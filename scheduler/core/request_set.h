// Keeps one copy of each distinct request, with all that it points to, so that requests can be
// compared by their contents wherever they came from. Two are equal if they ask the scheduler for
// the same: what it never looks at is left out of the copy.
#pragma once

#include "base/util/intern.h"
#include "scheduler/cluster.h"
#include "scheduler/policy.h"

struct request_set {
    const struct cluster *cluster;
    bool counts_gpu_memory;
    bool tells_users_apart;

    struct intern requests;
    struct intern parts; // the texts, lists and extensions that they point to
};

// The cluster is borrowed.
void request_set_init(struct request_set *set, const struct cluster *cluster,
                      const struct policy *policy);

// Requests are numbered from 0, in the order first seen.
uint32_t request_set_add(struct request_set *set, const struct request *request);
void request_set_free(struct request_set *set);

// The copy lives as long as the set.
static inline const struct request *request_set_at(const struct request_set *set, size_t number)
{
    return intern_at(&set->requests, number);
}
