// Looks for the shorter time limits with which backfill would start a job sooner.
#pragma once

#include "sim/when/ways.h"

// A limit that was simulated.
struct tried_limit {
    int64_t limit; // 0 if none was found
    int64_t start;
};

// It has no pointers, so that a copy of the process can hand it back.
struct shorter_limits {
    struct tried_limit earliest; // the longest that starts about as soon as a very short one does
    struct tried_limit longest;  // the longest that starts by the deadline, if that is longer
    bool is_cut_short;           // the search reached its bound, so longer ones may do as well

    bool has_failed; // no copy of the process could be made
    struct error error;
};

// Tries limits below the way's own, each in a copy of the process. A limit helps if the job starts
// by `deadline`. `found` must be zeroed.
void limit_search_run(struct new_job *job, const struct way *way, int64_t deadline,
                      struct shorter_limits *found);
