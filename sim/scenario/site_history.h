// A stream's `trace` may be a site's folder, which then stands for the sacct history in it.
// That history also tells more about the other exports.
#pragma once

#include "sim/scenario/calendar.h"
#include "sim/scenario/scenario.h"

// Where such a folder has one file of history, this puts that file in the folder's place in
// `*root`. Where it has several, it has the cache read them as one, so that a job in two counts
// once. A stream that is a snapshot is resolved too; see site_snapshot.h.
bool site_history_resolve(const struct doc **root, struct file_cache *files, struct arena *arena,
                          struct error *error);

// Builds the history in the folder of the scenario's site as a workload of its own, on the
// scenario's cluster. Its times count from its own `epoch`. The workload must be empty, and stays
// so if there is no history. The caller frees it, even after a failure.
bool site_history_build(const struct scenario *scenario, struct file_cache *files,
                        struct workload *workload, struct warnings *warnings, struct error *error);

// Makes a mix of the scenario's traces as they were recorded, and to their ends, whatever the
// scenario does to them.
bool site_history_as_recorded(const struct calendar *calendar, struct mix *mix,
                              struct error *error);

// Moves the start of each of the cluster's drains back to where the history shows that it began.
bool site_history_extend_drains(struct cluster *cluster, const struct calendar *calendar,
                                struct error *error);
