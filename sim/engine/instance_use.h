// Adds up how long the nodes of a cluster that scales had jobs, and which jobs kept nearly empty
// nodes alive. A node is brought up to date only when a job joins or leaves it, so the cost does
// not grow with the number of nodes.
//
// A node is nearly empty while its jobs hold at most a quarter of its GPUs, of its CPUs and of its
// memory. They keep it alive if its pool has more than `min` nodes, since it could otherwise have
// been removed. If more nodes are nearly empty than the pool has above `min`, they share the time
// of those evenly. A node's time is divided evenly among its jobs.
#pragma once

#include "sim/engine/engine.h"

// Each time is in microseconds of one node, within the measured time.
struct instance_usage {
    struct pool_node_time {
        double busy;         // with at least one job
        double nearly_empty; // the part of that for which jobs kept a nearly empty node alive
    } * by_pool;

    struct kept_alive {
        int64_t time;
        double cost; // it has a rounding error even where `time` is 0
    } * by_job;
};

struct instance_use;

// NULL if no pool scales. It lives in the arena, and its pools have no nodes at first.
struct instance_use *instance_use_create(const struct sim_config *config, struct arena *arena);

// The totals, which live in the same arena. They are whole once every job has left.
const struct instance_usage *instance_use_totals(const struct instance_use *use);

// The node was launched, or the cluster began with it, if `change` is 1. It was removed if it is
// -1.
void instance_use_resize(struct instance_use *use, uint32_t node, int change, int64_t now);

// An attempt of this job of the workload has begun, or has ended. A job that still runs when the
// clock stops must leave too.
void instance_use_join(struct instance_use *use, size_t job, const struct start *start,
                       int64_t now);
void instance_use_leave(struct instance_use *use, size_t job, const struct start *start,
                        int64_t now);
