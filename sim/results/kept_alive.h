// The jobs that kept nearly empty nodes alive, as sim/engine/instance_use.h defines that.
#pragma once

#include <stdio.h>

#include "base/io/json.h"
#include "sim/engine/replication.h"
#include "workloads/model/job_ids.h"

// A new list of the few that cost most by it, the costliest first.
json_t *kept_alive_costliest(const struct replication *run);

// Writes nearly_empty.csv, which has them all.
void kept_alive_write(const struct replication *run, const struct job_ids *ids, FILE *file);
