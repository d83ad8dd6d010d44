// What each user held and how long their jobs waited, over the course of a run.
#pragma once

#include <stdio.h>

#include "sim/engine/replication.h"

// Writes users.csv, with a series for each of the heaviest users and one for all others together.
// The replication must have kept its history.
void user_series_write(const struct replication *run, FILE *file);
