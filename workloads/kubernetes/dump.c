#include "workloads/kubernetes/dump.h"

#include "base/util/memory.h"
#include "workloads/model/request_source.h"

static void remove_dropped_pods(struct kube_dump *dump)
{
    size_t kept = 0;
    for (size_t index = 0; index < dump->pods.count; index++) {
        if (dump->pods.items[index].is_dropped)
            continue;
        dump->pods.items[kept] = dump->pods.items[index];
        kept++;
    }
    dump->pods.count = kept;
}

// What is known of the pods that have one name.
struct name_use {
    const char *namespace; // of the first
    bool is_in_other_namespaces;
};

// A name that several namespaces have becomes NAMESPACE/NAME.
static void qualify_names(struct kube_dump *dump, struct arena *scratch)
{
    struct name_use *uses = memory_zeroed(intern_count(&dump->texts), sizeof *uses);
    for (size_t index = 0; index < dump->pods.count; index++) {
        const struct kube_pod *pod = &dump->pods.items[index];
        struct name_use *use = &uses[intern_add_text(&dump->texts, pod->name)];
        if (!use->namespace)
            use->namespace = pod->namespace;
        if (use->namespace != pod->namespace)
            use->is_in_other_namespaces = true;
    }

    for (size_t index = 0; index < dump->pods.count; index++) {
        struct kube_pod *pod = &dump->pods.items[index];
        if (uses[intern_add_text(&dump->texts, pod->name)].is_in_other_namespaces)
            pod->name = intern_text(&dump->texts,
                                    arena_format(scratch, "%s/%s", pod->namespace, pod->name));
    }
    free(uses);
}

// A name is free again once its pod is deleted, so dumps of several days may have it twice.
static void number_repeated_names(struct kube_dump *dump, struct arena *scratch)
{
    uint32_t *uses = memory_zeroed(intern_count(&dump->texts), sizeof *uses);
    for (size_t index = 0; index < dump->pods.count; index++) {
        struct kube_pod *pod = &dump->pods.items[index];
        uint32_t *count = &uses[intern_add_text(&dump->texts, pod->name)];
        (*count)++;
        if (*count > 1)
            pod->name =
                intern_text(&dump->texts, arena_format(scratch, "%s#%u", pod->name, *count));
    }
    free(uses);
}

bool kube_dump_read(struct kube_dump *dump, const struct text *text, struct error *error)
{
    dump->path = text->path;
    if (!kube_dump_read_objects(dump, text, error) || !kube_dump_apply_jobs(dump, error))
        return false;

    struct arena scratch = {0};
    remove_dropped_pods(dump);
    qualify_names(dump, &scratch);
    number_repeated_names(dump, &scratch);
    arena_free(&scratch);
    return true;
}

void kube_dump_free(struct kube_dump *dump)
{
    array_free(&dump->pods);
    array_free(&dump->jobs);
    parsed_trace_free(&dump->fields);
    intern_free(&dump->texts);
    unmodelled_free(&dump->unmodelled);
}

void kube_dump_report(const struct kube_dump *dump, struct trace_notes *notes,
                      struct warnings *warnings)
{
    for (size_t index = 0; index < dump->pods.count; index++)
        notes->kueue_jobs += dump->pods.items[index].is_under_kueue;
    unmodelled_warn(&dump->unmodelled, dump->path, warnings);
}

void kube_dump_spec(const struct kube_dump *dump, const struct kube_pod *pod, struct job_spec *spec)
{
    job_spec_init(spec, (struct origin){.source = dump->path});
    struct parsed_trace_cursor cursor = pod->fields;
    parsed_trace_next(&dump->fields, &cursor, spec);

    spec->is_daemon = pod->is_daemon && pod->nodes;
    if (pod->nodes)
        job_spec_set_text(spec, FIELD_RECORDED_NODES, pod->nodes);

    job_spec_set_text(spec, FIELD_ID, pod->name);
    job_spec_set_text(spec, FIELD_USER, pod->namespace);
    job_spec_set_number(spec, FIELD_TASKS, pod->tasks);
    if (pod->limit != NEVER)
        job_spec_set_number(spec, FIELD_LIMIT, pod->limit);
    if (pod->is_held)
        job_spec_set_number(spec, FIELD_HOLD, true);
    if (pod->class_exists && job_spec_has(spec, FIELD_PRIORITY_CLASS) &&
        !job_spec_has(spec, FIELD_PRIORITY))
        job_spec_set_number(spec, FIELD_PRIORITY, 0);
    if (pod->never_retries)
        job_spec_set_number(spec, FIELD_REQUEUE, CHOICE_NO);
    if (pod->throttle)
        job_spec_set_text(spec, FIELD_THROTTLE, pod->throttle);
    if (pod->peers)
        job_spec_set_text(spec, FIELD_PEERS, pod->peers);
}

void kube_dump_keep_on_node(const struct kube_pod *pod, struct job_spec *spec)
{
    job_spec_set_text(spec, FIELD_RUNNING_ON, pod->nodes);

    // An affinity for its own node would give each of a DaemonSet's pods a shape of its own, and
    // each shape is tried on every node. Without one, it must not start again on another.
    if (pod->is_daemon) {
        job_spec_unset(spec, FIELD_AFFINITY);
        job_spec_set_number(spec, FIELD_REQUEUE, CHOICE_NO);
    }
}
