// Does the replications of `run`, `explain` or `pack` on worker threads, and collects their
// figures.
#pragma once

#include "base/io/json.h"
#include "cli/command.h"

// Does the replication with this index, and returns its figures, or NULL with an error. It is
// called on several threads at once.
typedef json_t *replicate_function(void *context, size_t index, struct error *error);

// Returns a list of the figures of `count` replications, in order, which the caller owns. On
// failure it returns NULL, with the call's error filled in.
json_t *replications_collect(struct call *call, size_t count, replicate_function *replicate,
                             void *context);
