// What a run shows of the values of a scenario's `head:` model.
#pragma once

#include "loadgen/tracking/ledger.h"

// Each is 0 where the run cannot tell.
struct head_estimate {
    int64_t submit_time, start_gap;
};

// Improves `estimate` by the bookings from `first` on, which were sent without a pause between
// steps. Of several, the quickest counts, for an idle head seems slower than it is.
void estimate_head(const struct ledger *ledger, size_t first, struct head_estimate *estimate);

// The keys of `head:` that are known, as a scenario would have them.
json_t *estimate_as_keys(struct head_estimate estimate, int64_t timeout);
