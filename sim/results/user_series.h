// What each user held and how long they waited, over time.
#pragma once

#include <stdio.h>

#include "sim/engine/replication.h"

// As CSV, for the heaviest users and for the rest together. The trial must have kept its history.
void user_series_write(const struct replication *run, FILE *file);
