// Small random scenarios, full of ties, within the twin's sizes.
#pragma once

#include <stdint.h>

enum {
    CASE_DEVICES = 1, // oversubscription, MIG and GPU memory, with no job slowed or failed
    CASE_SLOWING = 2, // with that: all that the twin does not know
    CASE_TENANTS = 4, // users, priorities, quotas, evictions, conservative backfill and outages
    CASE_FOREIGN = 8, // sbatch, bundles, their presets, and random failures: not for the twin
};

// The same number gives the same YAML. The caller frees it.
char *random_case(uint64_t number, unsigned flavours);
