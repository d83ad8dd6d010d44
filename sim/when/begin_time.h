// A request's --begin may be a date or a time of day. Only `when` knows what time it is, so it
// turns those into the delay that any other command takes.
#pragma once

#include "base/util/error.h"
#include "workloads/model/workload.h"

// Returns the options with such a --begin as now+SECONDS, or NULL with an error. The snapshot gives
// the moment and the site's zone.
const char *begin_time_as_delay(const char *options, const struct workload *snapshot,
                                struct arena *arena, struct error *error);
