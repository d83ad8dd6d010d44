// The screen that `run` prints.
#pragma once

#include "files/json.h"
#include "sim/trial.h"

// `first` is the first replication.
void run_view(const char *name, const json_t *summary, const struct trial *first);
