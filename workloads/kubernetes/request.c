#include "workloads/kubernetes/request.h"

#include "base/util/format.h"
#include "base/util/numbers.h"

bool kube_request_read(struct kube_dump *dump, const struct text *text, struct job_spec *spec,
                       struct warnings *warnings, struct error *error)
{
    dump->path = text->path;
    if (!kube_dump_read_objects(dump, text, error))
        return false;
    if (dump->pods.count + dump->jobs.count != 1)
        return fail_at(error, ((struct origin){.source = text->path, .line = 1}),
                       "a request is one Pod or one Job, and this has %zu; keep one",
                       dump->pods.count + dump->jobs.count);

    struct kube_pod pod;
    if (dump->jobs.count == 0) {
        pod = dump->pods.items[0];
    } else {
        const struct kube_job *job = &dump->jobs.items[0];
        pod = job->pod;
        pod.tasks = (int32_t)max_i64(job->parallelism, 1);
        pod.limit = min_i64(pod.limit, job->deadline);
        if (pod.tasks > 1 && !pod.is_under_kueue)
            warn(warnings,
                 "%s: the answer is for all %s at once. Without Kueue they start one by one, so "
                 "some may start sooner, even if all never fit",
                 text->path, human_count(pod.tasks, "pod").text);
    }

    kube_dump_spec(dump, &pod, spec);
    job_spec_unset(spec, FIELD_ID);
    if (strcmp(pod.namespace, "default") == 0)
        job_spec_unset(spec, FIELD_USER);
    unmodelled_warn(&dump->unmodelled, text->path, warnings);
    return true;
}
