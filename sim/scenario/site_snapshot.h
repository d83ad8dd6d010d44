// A scenario that starts from the snapshot in a site's folder.
//
// A snapshot is a stream whose trace has the format `snapshot` (see workloads/snapshot/snapshot.h).
// Time 0 is then its moment, which the workload has as its `epoch`.
#pragma once

#include "sim/scenario/scenario.h"

// Makes the snapshot in the folder of the scenario's site its whole workload, as the stream
// `snapshot`. A scenario that starts from a snapshot already is left as it is. It fails, and says
// how to make one, if there is none. `name` is what the user called the scenario.
bool site_snapshot_choose(const struct doc **root, const char *name, struct arena *arena,
                          struct error *error);
