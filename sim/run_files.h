// Writes the CSV files of one trial, which must have kept its history.
#pragma once

#include "files/folder.h"
#include "sim/trial.h"

// jobs.csv, allocations.csv, timeline.csv and nodes.csv.
bool run_files_write(const struct trial *trial, struct folder *folder, struct warnings *warnings,
                     struct error *error);
