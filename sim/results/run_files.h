// Writes the CSV files of one trial, which must have kept its history.
#pragma once

#include "base/io/folder.h"
#include "sim/engine/replication.h"

// jobs.csv, allocations.csv, timeline.csv, nodes.csv, users.csv; and outages.csv if nodes can fail.
bool run_files_write(const struct replication *run, struct folder *folder,
                     struct warnings *warnings, struct error *error);
