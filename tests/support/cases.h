// Small random scenarios, full of ties, within the twin's sizes.
#pragma once

#include <stdint.h>

// The flavours of a case, which may be combined.
enum {
    CASE_DEVICES = 1, // oversubscription, MIG and GPU memory, with no job slowed or failed
    CASE_SLOWING = 2, // with CASE_DEVICES: jobs slow and fail each other; not for the twin
    CASE_TENANTS = 4, // users, priorities, quotas, evictions, conservative backfill and outages
    CASE_FOREIGN = 8, // sbatch, bundles, their presets, and random failures; not for the twin

    // Accounts, QOS, limits, licences, reservations, dependencies and node events. Of the flavours
    // above it goes only with CASE_FOREIGN, which then adds all that the twin does not know:
    // Slurm's rules, more kinds of limit and of preemption, racks and sockets.
    CASE_SITE = 16,
    CASE_PARTITIONS = 32, // with both of those: the cluster is that of random_slurm_conf

    // Pools that scale, spot nodes, and each autoscaler. It goes with all but CASE_PARTITIONS, and
    // is not for the twin.
    CASE_SCALING = 64,
};

// A scenario as YAML, which the caller frees. The same number and flavours give the same text.
char *random_case(uint64_t number, unsigned flavours);

// What the file slurm.conf must hold for a case with CASE_PARTITIONS. The caller frees it.
char *random_slurm_conf(uint64_t number);
