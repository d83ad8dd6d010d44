// Reads Pods and Jobs as a snapshot: those that are bound run on their nodes, and the rest wait.
#include "base/util/numbers.h"
#include "workloads/kubernetes/dump.h"
#include "workloads/snapshot/snapshot_job.h"

static struct snapshot_job snapshot_job_of(const struct kube_dump *dump, size_t index)
{
    const struct kube_pod *pod = &dump->pods.items[index];
    bool is_running = pod->state == KUBE_RUNNING;
    int64_t created = min_i64(pod->created, dump->latest);
    struct snapshot_job job = {
        .state = is_running ? SNAPSHOT_RUNNING : SNAPSHOT_WAITING,
        .number = (int64_t)index,
        .submitted = created,
        .ages_from = created,
        .begins = NEVER,
        .started = is_running ? min_i64(pod->bound, dump->latest) : NEVER,
        .ends = NEVER,
        .elapsed = NEVER,
        .nodes = pod->nodes,
    };
    kube_dump_spec(dump, pod, &job.spec);
    if (is_running && pod->nodes)
        kube_dump_keep_on_node(pod, &job.spec);

    // A snapshot's jobs end at their limits, and one that only sleeps is as sure to end.
    if (pod->sleep < pod->limit) {
        job_spec_set_number(&job.spec, FIELD_LIMIT, max_i64(pod->sleep, 1));
        job_spec_unset(&job.spec, FIELD_PEERS);
    }
    return job;
}

// The snapshot's jobs point into the dump.
static void free_dump(void *dump)
{
    kube_dump_free(dump);
}

bool kubernetes_queue_read(struct snapshot *snapshot, const struct trace *trace,
                           struct error *error)
{
    struct kube_dump *dump = arena_zeroed(&snapshot->arena, 1, sizeof *dump);
    snapshot->source = dump;
    snapshot->free_source = free_dump;
    if (!kube_dump_read(dump, trace->text, error))
        return false;

    for (size_t index = 0; index < dump->pods.count; index++)
        if (!kube_pod_has_ended(&dump->pods.items[index]))
            array_push(&snapshot->jobs, snapshot_job_of(dump, index));

    snapshot->latest = dump->latest;
    snapshot->has_unix_times = true;
    kube_dump_report(dump, &trace->builder->notes, trace->warnings);
    return true;
}
