// Applies `resample` and then `load` to the traces and lists of a mix, once their jobs are on the
// run's clock. A generated stream has had its load already, from its arrival clock.
#pragma once

#include "workloads/mix.h"

// `spans` has each stream's place in the workload, which must not have been sorted yet.
bool mix_vary_given_jobs(const struct mix *mix, struct mix_options draw,
                         const struct stream_span *spans, struct workload *workload,
                         struct warnings *warnings, struct error *error);
