// Writes the CSV files of one replication. docs/reference/output.md describes their columns.
#pragma once

#include "base/io/folder.h"
#include "sim/engine/replication.h"

// Adds jobs.csv, allocations.csv, timeline.csv, nodes.csv and users.csv to the folder, and
// the files that only some clusters need. The replication must have kept its history.
bool run_files_write(const struct replication *run, struct folder *folder,
                     struct warnings *warnings, struct error *error);
