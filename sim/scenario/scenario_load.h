// Loads what the user names as SCENARIO: a YAML file, a built-in scenario, a site's folder,
// or a trace or a cluster file by itself.
#pragma once

#include "base/io/doc.h"
#include "workloads/file_cache.h"

// Gives the scenario's tree, which is always a map: a trace becomes {workload: NAME}, and a cluster
// file {cluster: NAME}. The tree lives in `arena`, and borrows `name`.
bool scenario_load(const char *name, struct file_cache *files, struct arena *arena,
                   const struct doc **root, struct error *error);
