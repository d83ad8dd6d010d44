// Ends the pods and Jobs that were live in one dump and that a later dump lacks. Otherwise each
// day's would go on holding their nodes.
#include "base/util/numbers.h"
#include "workloads/kubernetes/dump.h"

static void end_if_deleted(struct kube_dump *dump, struct kube_pod *record, const char *noun,
                           int64_t last_seen)
{
    if (last_seen == NEVER || record->created == NEVER || kube_pod_has_ended(record))
        return;

    if (record->state == KUBE_WAITING || record->bound == NEVER) {
        record->is_dropped = true;
        unmodelled_count(&dump->unmodelled, noun, 1,
                         "work that waits in one dump, and that a later dump lacks, is left out");
        return;
    }

    record->state = KUBE_SUCCEEDED;
    record->was_deleted = true;
    record->ended = record->sleep != NEVER ? min_i64(record->bound + record->sleep, dump->latest)
                                           : max_i64(last_seen, record->bound);
    unmodelled_count(&dump->unmodelled, noun, 1,
                     "work that runs in one dump, and that a later dump lacks, is taken to end "
                     "when it was last seen; it may have run longer");
}

void kube_dump_end_deleted(struct kube_dump *dump, struct listings *pods, struct listings *jobs)
{
    int64_t *last_seen = listings_find_deleted(pods);
    for (size_t index = 0; index < dump->pods.count; index++)
        end_if_deleted(dump, &dump->pods.items[index], "pod", last_seen[index]);
    free(last_seen);

    last_seen = listings_find_deleted(jobs);
    for (size_t index = 0; index < dump->jobs.count; index++)
        end_if_deleted(dump, &dump->jobs.items[index].pod, "Job", last_seen[index]);
    free(last_seen);
}
