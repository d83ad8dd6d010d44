// Small random scenarios, full of ties, within the twin's sizes.
#pragma once

#include <stdint.h>

// The flavours of a case, which may be combined.
enum {
    CASE_DEVICES = 1, // oversubscription, MIG and GPU memory, with no job slowed or failed
    CASE_SLOWING = 2, // with CASE_DEVICES: jobs slow and fail each other; not for the twin
    CASE_TENANTS = 4, // users, priorities, quotas, evictions, conservative backfill and outages
    CASE_FOREIGN = 8, // sbatch, bundles, their presets, and random failures; not for the twin
};

// A scenario as YAML, which the caller frees. The same number and flavours give the same text.
char *random_case(uint64_t number, unsigned flavours);
