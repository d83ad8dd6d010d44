// What `merge` shares with its part for stress tests, which a build may leave out.
#pragma once

#include "cli/output.h"
#include "sim/study/study.h"

// Opens the --out folder, with the shards' scenario and warnings. `shard_file` names a file that
// every shard has, by which one is recognised in the --out folder.
bool merge_open_output(struct output *output, struct texts folders, const char *shard_file,
                       struct call *call);

// In stress_merge.c, or else in without_stress.c.
bool merge_stress(struct output *output, struct texts folders, struct call *call);
