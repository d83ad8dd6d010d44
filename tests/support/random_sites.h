// Small random Slurm sites with switches and sockets, under any policy.
#pragma once

#include "tests/support/play.h"

// What a site has, which may be combined.
enum {
    SITE_SWITCHES = 1, // one tree or several, and jobs with a bound on their racks
    SITE_SOCKETS = 2,  // GPUs that are bound to sockets, and jobs that enforce that
    SITE_LIMITS = 4,   // limits for each user, and jobs that hold more on more nodes
};

// Plays so many seeded sites, with the scheduler checking its caches. The test fails unless the
// auditor finds nothing, and every job completes or is rejected. It must run in a sandbox.
void check_random_sites(unsigned flavours, uint64_t count);

// Adds switches or sockets to the clusters of cases.h, with their shared and sliced GPUs, and
// requires that the auditor finds nothing.
void check_random_cases_on(unsigned flavours, uint64_t count);
