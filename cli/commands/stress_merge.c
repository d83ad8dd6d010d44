// The part of `headroom merge` that joins the shards of a stress test.
#include "cli/commands/merge.h"
#include "cli/commands/stress.h"
#include "loadgen/run/shard_merge.h"

bool merge_stress(struct output *output, struct texts folders, struct call *call)
{
    output->summary =
        shard_merge_summary(folders.items, folders.count, &call->warnings, &call->error);
    if (!output->summary)
        return false;

    if (!merge_open_output(output, folders, TEST_SHARD_FILE, call))
        return false;
    if (!shard_merge_rows(folders.items, folders.count, output->folder, &call->error))
        return false;
    return stress_conclude(output, call, NULL);
}
