// The promise made to the job at the head of the queue: the earliest time at which it will fit,
// pinned to nodes and devices. It depends only on the head's shape and on what is running, and is
// made again whenever a change could matter. docs/policies.md gives the rule.
#pragma once

#include "scheduler/planner/availability_profile.h"

// A node that may take part, wound forward through its planned ends.
struct prospect {
    uint32_t node;
    size_t released; // leases
    int64_t slots_now, slots_then;
    int64_t pinned; // tasks
};

struct reservation {
    int64_t time;
    struct avail_view spare; // what a job that would still be running at `time` may use

    const struct nodes *nodes;
    const struct shape *shape;
    uint64_t as_of;    // a position in the node log
    struct plan *plan; // for its forecasts, and for a head with alternatives or bundles
    ARRAY(struct prospect) prospects; // in the forecast's order
    struct heap ends;                 // of prospects, by next planned end
    struct node_avail *rooms;         // by node: a prospect's room then
    struct cpu_gpu_count held;        // of what is free now
    const struct node_avail **reduced;
    struct device_alloc *shares;
    struct gang gang;
    struct arena arena;
};

void reservation_init(struct reservation *reservation, struct plan *plan);
void reservation_free(struct reservation *reservation);

// `head` must not fit now, but must once every job has ended.
void reservation_make(struct reservation *reservation, const struct shape *head, int64_t now);

static inline bool reservation_holds(const struct reservation *reservation,
                                     const struct shape *head)
{
    return reservation->shape == head && reservation->as_of == reservation->nodes->changes;
}
