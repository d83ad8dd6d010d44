// Estimates, from a stress test, the values for a scenario's `head:` model.
//
// The model is a server that does one thing at a time. For such a server, the time that one item
// takes is the time for which it had any work, divided by the number of items, however long the
// queue before it was. That is worked out once for submits, and once for starts. pod_pace.h
// has the method for jobs that run as pods.
#pragma once

#include "loadgen/tracking/ledger.h"

// Each is 0 where the test cannot tell.
struct head_estimate {
    int64_t submit_time;    // that the head needs to accept one job
    int64_t start_gap;      // that it needs to start one
    int64_t completion_gap; // that it needs to record one's end, where jobs run as pods
};

// Improves the estimate from the jobs with index `first_job` and above, which must have been sent
// without a pause, as within one step of a ramp. Of several estimates the quickest is kept, because
// an idle head seems slower than it is.
void head_estimate_update(struct head_estimate *estimate, const struct ledger *ledger,
                          size_t first_job);

// Returns the keys of `head:` that are known, as a scenario would have them. The caller owns them.
json_t *head_estimate_to_keys(struct head_estimate estimate, int64_t timeout);
