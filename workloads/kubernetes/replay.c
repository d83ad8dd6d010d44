// Reads Pods and Jobs as a trace. Each pod arrives when it was created, and a finished one runs for
// as long as it did.
#include "base/util/numbers.h"
#include "base/util/sort.h"
#include "workloads/kubernetes/contents.h"
#include "workloads/kubernetes/dump.h"
#include "workloads/traces/trace.h"

struct replay {
    struct kube_dump dump;
    struct trace *trace;
    bool stream_gives_runtime;

    int64_t from;              // the start of the period; NEVER if no pod has a date
    int64_t usual_runtime;     // NEVER if no pod shows one
    int64_t end_of_batch_work; // when the last pod that is no service would end, if none waited
};

bool kubernetes_recognise(const struct text *text)
{
    return kube_text_recognise(text);
}

// NEVER if its status does not say.
static int64_t time_run(const struct kube_dump *dump, const struct kube_pod *pod)
{
    if (pod->bound == NEVER || (kube_pod_has_ended(pod) && pod->ended == NEVER))
        return NEVER;

    int64_t began = pod->work_began != NEVER ? pod->work_began : pod->bound;
    if (kube_pod_has_ended(pod))
        return max_i64(pod->ended - began, 0);
    return max_i64(dump->latest - began, SECOND);
}

// The median among the pods in this state, without the services; NEVER if there is none.
static int64_t median_time_run(const struct kube_dump *dump, enum kube_state state)
{
    ARRAY(int64_t) times = {0};
    for (size_t index = 0; index < dump->pods.count; index++) {
        const struct kube_pod *pod = &dump->pods.items[index];
        if (pod->state == state && !pod->is_service && time_run(dump, pod) != NEVER)
            array_push(&times, time_run(dump, pod));
    }
    if (times.count == 0)
        return NEVER;

    sort_i64(times.items, times.count);
    int64_t median = times.items[times.count / 2];
    array_free(&times);
    return median;
}

static bool is_live_service(const struct kube_pod *pod)
{
    return pod->is_service && !kube_pod_has_ended(pod);
}

// Services may be months older than all else, so they do not decide the period.
static int64_t find_period_start(const struct kube_dump *dump)
{
    int64_t of_all = NEVER;
    int64_t of_batch_work = NEVER;
    for (size_t index = 0; index < dump->pods.count; index++) {
        const struct kube_pod *pod = &dump->pods.items[index];
        of_all = min_i64(of_all, pod->created);
        if (!pod->is_service)
            of_batch_work = min_i64(of_batch_work, pod->created);
    }
    return of_batch_work != NEVER ? of_batch_work : of_all;
}

// The run time of a pod that is no live service. `assumption` gets what had to be assumed, or NULL.
static int64_t choose_runtime(const struct replay *replay, const struct kube_pod *pod,
                              const char **assumption)
{
    int64_t recorded = time_run(&replay->dump, pod);
    *assumption = NULL;
    if (kube_pod_has_ended(pod) && recorded != NEVER)
        return recorded;
    if (pod->state == KUBE_FAILED)
        return 0;
    if (replay->stream_gives_runtime)
        return NEVER;
    if (pod->sleep != NEVER)
        return pod->sleep;

    if (recorded != NEVER) {
        *assumption = "a pod that was still running is taken to run as long as it had";
        return recorded;
    }
    if (pod->limit != NEVER) {
        *assumption = "a pod that has not run is taken to run until its deadline";
        return pod->limit;
    }
    *assumption = "a pod that has not run is taken to run for the median time of those that have";
    return replay->usual_runtime;
}

static int64_t find_end_of_batch_work(const struct replay *replay)
{
    const struct kube_dump *dump = &replay->dump;
    int64_t end = dump->latest + SECOND;
    for (size_t index = 0; index < dump->pods.count; index++) {
        const struct kube_pod *pod = &dump->pods.items[index];
        const char *assumption;
        int64_t runtime = choose_runtime(replay, pod, &assumption);
        if (!is_live_service(pod) && runtime != NEVER)
            end = max_i64(end, min_i64(pod->bound, dump->latest) + runtime);
    }
    return end;
}

static bool set_runtime(struct replay *replay, const struct kube_pod *pod, struct job_spec *spec,
                        struct error *error)
{
    const char *assumption = NULL;
    int64_t runtime;
    if (is_live_service(pod) && !replay->stream_gives_runtime)
        runtime = replay->end_of_batch_work - min_i64(pod->bound, replay->dump.latest);
    else
        runtime = choose_runtime(replay, pod, &assumption);

    if (pod->includes_waits)
        unmodelled_count(&replay->dump.unmodelled, "pod", 1,
                         "a run time that is taken from a finished Job includes the time for which "
                         "its pods waited; a dump of the pods has their own");

    const char *stream = replay->trace->builder->stream->name;
    if (runtime == NEVER && !replay->stream_gives_runtime)
        return fail_at(error, spec->origin,
                       "nothing says how long %.80s runs; give the pods a run time, as in --set "
                       "workload.%s.runtime=1h",
                       pod->name, stream);

    if (runtime != NEVER)
        job_spec_set_number(spec, FIELD_RUNTIME, min_i64(runtime, DURATION_MAX));
    if (assumption)
        unmodelled_count(&replay->dump.unmodelled, "pod", 1,
                         "%s; a `runtime` beside `trace` says otherwise", assumption);
    return true;
}

static void set_history(const struct replay *replay, const struct kube_pod *pod,
                        struct job_spec *spec)
{
    if (replay->from != NEVER)
        job_spec_set_number(spec, FIELD_SUBMIT, min_i64(pod->created, replay->dump.latest));
    if (pod->state == KUBE_FAILED)
        job_spec_set_number(spec, FIELD_FAILS, true);

    spec->never_started = pod->bound == NEVER;
    if (pod->bound != NEVER && pod->created != NEVER && !pod->wait_is_unknown)
        job_spec_set_number(spec, FIELD_RECORDED_WAIT, max_i64(pod->bound - pod->created, 0));
    if (pod->nodes && replay->from != NEVER && pod->bound < replay->from)
        kube_dump_keep_on_node(pod, spec);
}

static void prepare(struct replay *replay)
{
    struct stream_builder *builder = replay->trace->builder;
    replay->stream_gives_runtime = stream_builder_supplies(builder, FIELD_RUNTIME);
    replay->from = find_period_start(&replay->dump);
    replay->usual_runtime = median_time_run(&replay->dump, KUBE_SUCCEEDED);
    if (replay->usual_runtime == NEVER)
        replay->usual_runtime = median_time_run(&replay->dump, KUBE_RUNNING);
    replay->end_of_batch_work = find_end_of_batch_work(replay);

    struct trace_notes *notes = &builder->notes;
    notes->depends_on_stream_runtime = true;
    notes->dated = replay->from != NEVER;
    notes->has_period = notes->dated;
    notes->period = (struct period){.from = replay->from, .to = NEVER};
    stream_builder_expect(builder, replay->dump.pods.count);
}

static bool add_pods(struct replay *replay, struct error *error)
{
    struct kube_dump *dump = &replay->dump;
    if (dump->pods.count == 0)
        return fail_at(error, ((struct origin){.source = dump->path, .line = 1}),
                       "there is no Pod or Job here; save the output of `kubectl get pods,jobs -A "
                       "-o json`");
    prepare(replay);

    for (size_t index = 0; index < dump->pods.count; index++) {
        const struct kube_pod *pod = &dump->pods.items[index];
        struct job_spec spec;
        kube_dump_spec(dump, pod, &spec);
        set_history(replay, pod, &spec);
        if (!set_runtime(replay, pod, &spec, error) ||
            !stream_builder_add(replay->trace->builder, &spec, error))
            return false;
    }

    kube_dump_report(dump, &replay->trace->builder->notes, replay->trace->warnings);
    return true;
}

bool kubernetes_read(struct trace *trace, struct error *error)
{
    struct replay replay = {.trace = trace};
    bool ok = kube_dump_read(&replay.dump, trace->text, error) && add_pods(&replay, error);
    kube_dump_free(&replay.dump);
    return ok;
}
