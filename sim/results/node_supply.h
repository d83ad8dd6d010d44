// The nodes that a cluster had in the measured time. All that it offers and costs follows from
// this. A node of a pool that scales counts from its launch to its removal.
#pragma once

#include "sim/engine/replication.h"

// Of one part of a pool, or a sum over several. Times are microseconds of one node.
struct node_supply {
    double min_nodes;
    double max_nodes;
    double mean_nodes;
    double launches;
    double spot_losses;

    // These are known only for a cluster that scales.
    double booting;
    double busy;
    double nearly_empty; // see instance_use.h
};

// By the cluster's pools. A pool counts at its largest if the run was only screened. The caller
// frees the array.
struct node_supply *node_supply_by_part(const struct replication *run);

// The measured time, in microseconds.
int64_t node_supply_time(const struct replication *run);

// What the cluster had on average, in the units of struct capacity.
struct mean_capacity {
    double cpus;
    double memory;
    double gpus;
    double bookable;
};

// Between two times, of which the second may lie after the end of the run.
struct mean_capacity node_supply_capacity(const struct replication *run, int64_t from, int64_t to);

// How large a group of parts became.
struct group_size {
    double max_nodes;  // given by the caller
    double peak_nodes; // the most that it had at once
    double time_at_max;
};

// Fills in `groups`. `group_of` is by the cluster's pools, and has NO_INDEX for one that is in
// none.
void node_supply_find_peaks(const struct replication *run, const uint32_t *group_of,
                            struct group_size *groups, size_t group_count);
