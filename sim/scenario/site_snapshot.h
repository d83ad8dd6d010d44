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

bool site_snapshot_is_start(const struct scenario *scenario);

// The rest is for site_history_resolve. The first two give a stream that is a snapshot its
// `format`, and the folder's moment and zone as its `from` and its `timezone`, unless it has those.

// For a stream whose trace is this folder. Its trace becomes the file that has the queue.
bool site_snapshot_use_folder(const struct doc **stream, const struct site_folder *folder,
                              struct arena *arena, struct error *error);

// For a stream whose trace is a file, which may be anything. Only one in the folder of the
// scenario's site gets the moment and the zone.
bool site_snapshot_mark_file(const struct doc **stream, const struct doc *root, struct arena *arena,
                             struct error *error);

// Fails if another stream would bring the jobs of a snapshot a second time.
bool site_snapshot_check_streams(const struct doc *streams, struct arena *arena,
                                 struct error *error);

// Gives a snapshot's stream the folder's moment and zone, unless it has its own.
void site_snapshot_take_moment(const struct doc **stream, const struct site_folder *folder,
                               struct arena *arena);
